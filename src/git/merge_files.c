#include "git/merge_files.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

static bool look_at(const char *top, const char *path, struct stat *status)
{
    g_autofree char *full = g_build_filename(top, path, NULL);

    return lstat(full, status) == 0;
}

char *cv_files_find_blocker(const char *top, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *above = g_strndup(path, (size_t)(slash - path));
        struct stat status;

        if (!look_at(top, above, &status))
            break;
        if (!S_ISDIR(status.st_mode))
            return g_steal_pointer(&above);
    }
    return NULL;
}

static bool look_without_links(const char *top, const char *path, struct stat *status)
{
    g_autofree char *blocker = cv_files_find_blocker(top, path);

    return !blocker && look_at(top, path, status);
}

char *cv_files_stamp(const char *top, const char *path)
{
    struct stat status;

    if (!look_without_links(top, path, &status) || S_ISDIR(status.st_mode))
        return g_strdup("");
    return g_strdup_printf("%o %jd %jd.%09ld", status.st_mode, (intmax_t)status.st_size,
                           (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

bool cv_files_has(const char *top, const char *path)
{
    struct stat status;

    return look_without_links(top, path, &status) && !S_ISDIR(status.st_mode);
}

void cv_files_list(const char *top, const char *path, GPtrArray *paths)
{
    struct stat status;

    if (!look_without_links(top, path, &status))
        return;

    g_autofree char *full = g_build_filename(top, path, NULL);
    g_autoptr(GDir) folder = S_ISDIR(status.st_mode) ? g_dir_open(full, 0, NULL) : NULL;

    if (!folder)
        g_ptr_array_add(paths, g_strdup(path));
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *below = g_build_filename(path, name, NULL);

        cv_files_list(top, below, paths);
    }
}

bool cv_files_is_vacant(const char *top, const char *path)
{
    g_autofree char *blocker = cv_files_find_blocker(top, path);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

    cv_files_list(top, path, files);
    return !blocker && files->len == 0;
}

/* There must be no link at `full` or below it. */
static void remove_empty_folders(const char *full)
{
    g_autoptr(GDir) folder = g_dir_open(full, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *below = g_build_filename(full, name, NULL);

        remove_empty_folders(below);
    }
    if (folder)
        rmdir(full);
}

char *cv_files_make_room(CvGit *git, const char *top, const char *path)
{
    char *full = g_build_filename(top, path, NULL);
    g_autofree char *above = g_path_get_dirname(full);

    if (git->error)
        return full;
    if (!cv_files_is_vacant(top, path))
        cv_git_fail(git, "something is in the way of %s", full);
    else if (g_mkdir_with_parents(above, ACCESSPERMS) != 0)
        cv_fail_errno(&git->error, "create", above);
    else
        remove_empty_folders(full);
    return full;
}

void cv_files_move(CvGit *git, const char *from, const char *to, const char *path)
{
    g_autofree char *source = g_build_filename(from, path, NULL);
    g_autofree char *target = cv_files_make_room(git, to, path);

    if (!git->error && rename(source, target) != 0)
        cv_fail_errno(&git->error, "move", path);
}

/* Like git, this keeps the working directory, since the user's shell is probably in it too. */
void cv_files_prune(const char *top, const char *path)
{
    g_autofree char *blocker = cv_files_find_blocker(top, path);
    g_autofree char *current = g_get_current_dir();
    g_autofree char *full = g_build_filename(top, path, NULL);

    while (!blocker && strlen(full) > strlen(top) && strcmp(full, current) != 0 &&
           (rmdir(full) == 0 || errno == ENOENT))
        *strrchr(full, '/') = '\0';
}

void cv_files_write(CvGit *git, const char *folder, const char *name, const char *text)
{
    g_autofree char *path = cv_files_make_room(git, folder, name);

    if (!git->error)
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, DEFFILEMODE,
                                 &git->error);
}
