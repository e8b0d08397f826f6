#include "git/git_folder.h"

#include <glib.h>
#include <string.h>

/* Returns the owned path that the file `name` in `folder` gives after `prefix`, or NULL. */
static char *follow(const char *folder, const char *name, const char *prefix)
{
    g_autofree char *file = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(file, &text, NULL, NULL) || !g_str_has_prefix(text, prefix))
        return NULL;

    const char *path = g_strchomp(text + strlen(prefix));

    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

char *cv_git_folder(const char *top)
{
    char *folder = follow(top, ".git", "gitdir: ");

    return folder ? folder : g_build_filename(top, ".git", NULL);
}

char *cv_git_common_folder(const char *top)
{
    g_autofree char *folder = cv_git_folder(top);
    char *common = follow(folder, "commondir", "");

    return common ? common : g_steal_pointer(&folder);
}
