#include "tools/worktree/inventory.h"

#include <string.h>

#include "base/text.h"
#include "tools/worktree/folder.h"

enum {
    MAX_NAME_CHARACTERS = 200
};

/* `numstat` is the lines added, the lines removed and the name, with tabs between. */
static json_t *describe_file(const char *numstat)
{
    g_auto(GStrv) fields = g_strsplit(numstat, "\t", 3);
    g_autofree char *name = cv_text_one_line(fields[2], MAX_NAME_CHARACTERS);

    if (strcmp(fields[0], "-") == 0)
        return json_sprintf("%s (binary)", name);
    return json_sprintf("%s +%s -%s", name, fields[0], fields[1]);
}

void cv_worktree_measure(CvGit *git, CvWorktree *worktree, const char *since, const char *tip)
{
    const char *top = worktree->repository;
    g_autoptr(GPtrArray) lines =
        cv_git_list(git, top, CV_WORDS("diff-tree", "-r", "--numstat", "-z", since, tip, "--"));
    g_autofree char *total =
        cv_git_ask(git, top, CV_WORDS("diff-tree", "-r", "--shortstat", since, tip, "--"));

    if (!total)
        return;
    json_array_clear(worktree->files);
    for (guint i = 0; i < lines->len; i++)
        json_array_append_new(worktree->files, describe_file(lines->pdata[i]));
    g_free(worktree->diffstat);
    worktree->diffstat = g_strdup(*total ? g_strstrip(total) : "0 files changed");
    g_free(worktree->commit);
    worktree->commit = g_strdup(tip);
}

/* Each of `ignored` is a file, or a folder that ends in a slash. */
static bool is_among(const GPtrArray *ignored, const char *path)
{
    for (guint i = 0; i < ignored->len; i++) {
        const char *entry = ignored->pdata[i];

        if (g_str_has_suffix(entry, "/") ? g_str_has_prefix(path, entry) : strcmp(path, entry) == 0)
            return true;
    }
    return false;
}

void cv_worktree_sift_ignored(CvGit *git, CvWorktree *worktree)
{
    if (!cv_worktree_exists(worktree))
        json_array_clear(worktree->ignored);
    if (json_array_size(worktree->ignored) == 0)
        return;

    g_autoptr(GPtrArray) ignored = cv_git_list(
        git, worktree->path,
        CV_WORDS("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"));

    for (size_t i = json_array_size(worktree->ignored); i > 0 && !git->error; i--) {
        const char *name = json_string_value(json_array_get(worktree->ignored, i - 1));
        g_autofree char *path = g_build_filename(worktree->path, name, NULL);

        if (!is_among(ignored, name) || !g_file_test(path, G_FILE_TEST_EXISTS))
            json_array_remove(worktree->ignored, i - 1);
    }
}
