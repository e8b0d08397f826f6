#include "git/snapshot.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "git/git_folder.h"

#define FOLDER_STAMP "folder"
/* This stamp never compares equal, even to itself. */
#define UNKNOWN_STAMP "unknown"

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* A hard link made elsewhere, for example by a package store, changes the ctime of a file. */
static char *stamp_file(const struct stat *status)
{
    struct timespec changed = status->st_nlink == 1 ? status->st_ctim : status->st_mtim;

    return g_strdup_printf("%o %ju %jd %jd.%ld", status->st_mode, (uintmax_t)status->st_ino,
                           (intmax_t)status->st_size, (intmax_t)changed.tv_sec, changed.tv_nsec);
}

/* `git status` alone rewrites the index of a nested repository. */
static bool is_skipped(const char *path)
{
    return strcmp(path, ".git") == 0 || g_str_has_suffix(path, "/.git/index");
}

/* `folder` is empty or ends in a slash. Sockets and pipes have no content, and are left out. */
static void walk(const char *top, const char *folder, GHashTable *stamps)
{
    g_autofree char *place = g_build_filename(top, folder, NULL);
    g_autoptr(GDir) entries = g_dir_open(place, 0, NULL);
    bool is_empty = true;

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_strconcat(folder, name, NULL);
        g_autofree char *whole = g_build_filename(top, path, NULL);
        struct stat status;

        is_empty = false;
        if (is_skipped(path))
            continue;
        if (lstat(whole, &status) != 0) {
            if (errno != ENOENT)
                g_hash_table_insert(stamps, g_steal_pointer(&path), g_strdup(UNKNOWN_STAMP));
        } else if (S_ISDIR(status.st_mode)) {
            g_autofree char *inner = g_strconcat(path, "/", NULL);

            walk(top, inner, stamps);
        } else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
            g_hash_table_insert(stamps, g_steal_pointer(&path), stamp_file(&status));
        }
    }
    if (is_empty)
        g_hash_table_insert(stamps, g_strdup(*folder ? folder : "./"),
                            g_strdup(entries ? FOLDER_STAMP : UNKNOWN_STAMP));
}

static char *snapshot_path(const char *git_directory)
{
    return g_build_filename(git_directory, "covey-snapshot", NULL);
}

static char *git_stamps_path(const char *git_directory)
{
    return g_build_filename(git_directory, "covey-snapshot-git", NULL);
}

static void append_stamp(GString *stamps, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    g_autofree char *stamp = lstat(path, &status) == 0 ? stamp_file(&status) : NULL;

    g_string_append_printf(stamps, "%s\n", stamp ? stamp : "");
}

/* Any commit, checkout, stash or change of the index alters one of these stamps. */
static char *stamp_git_files(const char *top, const char *git_directory)
{
    GString *stamps = g_string_new(NULL);

    append_stamp(stamps, top, ".git");
    append_stamp(stamps, git_directory, "index");
    append_stamp(stamps, git_directory, "HEAD");
    append_stamp(stamps, git_directory, "logs/HEAD");
    return g_string_free(stamps, FALSE);
}

/* A partly written file only makes more paths look changed, so no sync is needed. */
static void write_file(CvGit *git, const char *path, const char *content, size_t length)
{
    if (!git->error)
        g_file_set_contents_full(path, content, (gssize)length, G_FILE_SET_CONTENTS_NONE,
                                 S_IRUSR | S_IWUSR, &git->error);
}

/* The file has a path and a stamp for each entry, and each of those ends in NUL. */
void cv_snapshot_save(CvGit *git, const char *top, const char *git_directory)
{
    if (git->error)
        return;

    g_autoptr(GHashTable) stamps = new_table();
    g_autoptr(GString) content = g_string_new(NULL);
    g_autofree char *file = snapshot_path(git_directory);
    g_autofree char *git_file = git_stamps_path(git_directory);
    g_autofree char *git_stamps = stamp_git_files(top, git_directory);
    GHashTableIter each;
    void *path = NULL;
    void *stamp = NULL;

    walk(top, "", stamps);
    for (g_hash_table_iter_init(&each, stamps); g_hash_table_iter_next(&each, &path, &stamp);) {
        g_string_append_len(content, path, (gssize)strlen(path) + 1);
        g_string_append_len(content, stamp, (gssize)strlen(stamp) + 1);
    }
    write_file(git, file, content->str, content->len);
    write_file(git, git_file, git_stamps, strlen(git_stamps));
}

/* A folder with files has no entry in the snapshot, so it wrongly looks new once it is emptied. */
static void forget_emptied_folders(GHashTable *written, const char *deleted)
{
    for (const char *slash = strchr(deleted, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *folder = g_strndup(deleted, (size_t)(slash - deleted) + 1);

        if (g_strcmp0(g_hash_table_lookup(written, folder), FOLDER_STAMP) == 0)
            g_hash_table_remove(written, folder);
    }
}

void cv_snapshot_compare(const char *top, const char *git_directory, CvChanges *changes)
{
    g_autofree char *file = snapshot_path(git_directory);
    g_autofree char *content = NULL;
    size_t length = 0;

    *changes = (CvChanges){.written = new_table(), .deleted = new_table()};
    walk(top, "", changes->written);
    if (!g_file_get_contents(file, &content, &length, NULL))
        return;
    for (size_t start = 0; start < length && start + strlen(content + start) < length;) {
        const char *path = content + start;
        const char *before = path + strlen(path) + 1;
        const char *now = g_hash_table_lookup(changes->written, path);

        if (!now) {
            g_hash_table_insert(changes->deleted, g_strdup(path), NULL);
            forget_emptied_folders(changes->written, path);
        } else if (strcmp(before, now) == 0 && strcmp(now, UNKNOWN_STAMP) != 0) {
            g_hash_table_remove(changes->written, path);
        }
        start = (size_t)(before - content) + strlen(before) + 1;
    }
}

bool cv_snapshot_is_current(const char *top)
{
    g_autofree char *git_directory = cv_git_folder(top);
    g_autofree char *file = git_stamps_path(git_directory);
    g_autofree char *now = stamp_git_files(top, git_directory);
    g_autofree char *before = NULL;
    g_auto(CvChanges) changes = {0};

    if (!g_file_get_contents(file, &before, NULL, NULL) || strcmp(before, now) != 0)
        return false;
    cv_snapshot_compare(top, git_directory, &changes);
    return g_hash_table_size(changes.written) == 0 && g_hash_table_size(changes.deleted) == 0;
}

void cv_changes_clear(CvChanges *changes)
{
    g_clear_pointer(&changes->written, g_hash_table_unref);
    g_clear_pointer(&changes->deleted, g_hash_table_unref);
}
