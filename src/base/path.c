#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

enum {
    MAX_LINKS = 40
};

static char *join(const char *directory, const char *path)
{
    if (strcmp(path, "~") == 0 || g_str_has_prefix(path, "~/"))
        return g_strconcat(g_get_home_dir(), path + 1, NULL);
    return path[0] == '/' ? g_strdup(path) : g_strconcat(directory, "/", path, NULL);
}

static void drop_last_name(GString *path)
{
    const char *slash = strrchr(path->str, '/');

    if (slash)
        g_string_truncate(path, (size_t)(slash - path->str));
}

/* Moves the first name of `rest` to the end of `walked`. If that makes a link, puts its target
 * in front of `rest` instead and returns true. */
static bool walk_one_name(GString *walked, GString *rest)
{
    size_t length = strcspn(rest->str, "/");
    g_autofree char *name = g_strndup(rest->str, length);
    char target[PATH_MAX];

    g_string_erase(rest, 0, (gssize)MIN(length + 1, rest->len));
    if (length == 0 || strcmp(name, ".") == 0)
        return false;
    if (strcmp(name, "..") == 0) {
        drop_last_name(walked);
        return false;
    }
    g_string_append_printf(walked, "/%s", name);

    ssize_t target_length = readlink(walked->str, target, sizeof target);

    if (target_length <= 0)
        return false;
    drop_last_name(walked);
    if (target[0] == '/')
        g_string_truncate(walked, 0);
    g_string_prepend_c(rest, '/');
    g_string_prepend_len(rest, target, target_length);
    return true;
}

char *cv_path_resolve(const char *directory, const char *path, GError **error)
{
    g_autofree char *joined = join(directory, path);
    g_autoptr(GString) rest = g_string_new(joined);
    g_autoptr(GString) walked = g_string_new(NULL);
    int links = 0;

    if (rest->len >= PATH_MAX) {
        cv_fail(error, "the path is longer than %d bytes", PATH_MAX - 1);
        return NULL;
    }
    while (rest->len > 0 && links <= MAX_LINKS)
        links += walk_one_name(walked, rest);
    if (links > MAX_LINKS) {
        errno = ELOOP;
        cv_fail_errno(error, "follow", path);
        return NULL;
    }
    return g_strdup(walked->len > 0 ? walked->str : "/");
}

char *cv_path_absolute(const char *directory, const char *path)
{
    g_autofree char *joined = join(directory, path);

    /* The leading slashes are skipped, as GLib would keep a leading "//". */
    return g_canonicalize_filename(joined + strspn(joined, "/"), "/");
}

const char *cv_path_below(const char *directory, const char *path)
{
    size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);

    if (strcmp(directory, path) == 0)
        return ".";
    if (strncmp(directory, path, length) == 0 && path[length] == '/')
        return path + length + 1;
    return NULL;
}

const char *cv_path_shortest(const char *directory, const char *path)
{
    const char *below = cv_path_below(directory, path);

    return below ? below : path;
}

char *cv_path_find_above(const char *directory, const char *name, GFileTest test)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(directory);

    if (g_file_test(path, test))
        return g_strdup(directory);
    return strcmp(parent, directory) == 0 ? NULL : cv_path_find_above(parent, name, test);
}

char *cv_path_checkout(const char *directory)
{
    return cv_path_find_above(directory, ".git", G_FILE_TEST_EXISTS);
}

char *cv_path_project(const char *directory)
{
    g_autofree char *checkout = cv_path_checkout(directory);
    g_autofree char *home = cv_path_resolve("/", "~", NULL);

    if (!checkout || (home && cv_path_below(checkout, home)))
        return g_strdup(directory);
    return g_steal_pointer(&checkout);
}
