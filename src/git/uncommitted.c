#include "git/uncommitted.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "git/generated.h"
#include "git/merge_files.h"
#include "git/snapshot.h"
#include "git/submodules.h"

enum {
    /* An untracked folder with more files than this is named in place of its files. */
    MAX_FILES_OF_FOLDER = 5
};

typedef struct {
    CvGit *git;
    const char *top;
    char *index_file;     /* a scratch index, which has none of the flags of the worktree's own */
    char *scratch_folder; /* ends in a slash */
    CvChanges changes;    /* loses each written path that a commit is found to hold */
    GHashTable *tracked_folders;
} Comparison;

/* One commit of the worktree, or of a submodule in it. */
typedef struct {
    const char *prefix; /* of the paths of that checkout: empty, or ending in a slash */
    const char *commit;
    bool is_head;
} Source;

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void add_all(GHashTable *set, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++)
        g_hash_table_add(set, g_strdup(paths->pdata[i]));
}

static bool have_same_bytes(const char *one, const char *other)
{
    g_autoptr(GMappedFile) first = g_mapped_file_new(one, FALSE, NULL);
    g_autoptr(GMappedFile) second = g_mapped_file_new(other, FALSE, NULL);
    g_autoptr(GBytes) first_bytes = first ? g_mapped_file_get_bytes(first) : NULL;
    g_autoptr(GBytes) second_bytes = second ? g_mapped_file_get_bytes(second) : NULL;

    return first && second && g_bytes_equal(first_bytes, second_bytes);
}

/* Compares those of `paths` that have a filter with what a checkout gives, and adds the rest to
 * `plain`. A clean filter may drop something, such as a notebook's outputs, or give other bytes
 * each time, as a cipher with a salt does. */
static void compare_filtered(const Comparison *comparison, const char *top, const GPtrArray *paths,
                             GPtrArray *plain, GHashTable *differing)
{
    CvGit *git = comparison->git;
    g_autoptr(GPtrArray) with_filter =
        cv_git_list(git, top,
                    CV_WORDS("--no-literal-pathspecs", "ls-files", "-z", "--", ".",
                             ":(exclude,attr:!filter)", ":(exclude,attr:-filter)"));
    g_autoptr(GHashTable) has_filter = new_set();
    g_autoptr(GPtrArray) filtered = g_ptr_array_new();
    g_autofree char *prefix = g_strconcat("--prefix=", comparison->scratch_folder, NULL);

    add_all(has_filter, with_filter);
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *file = g_build_filename(top, paths->pdata[i], NULL);

        if (g_hash_table_contains(has_filter, paths->pdata[i]) &&
            !g_file_test(file, G_FILE_TEST_IS_SYMLINK))
            g_ptr_array_add(filtered, paths->pdata[i]);
        else
            g_ptr_array_add(plain, paths->pdata[i]);
    }
    if (filtered->len == 0)
        return;
    cv_git_feed(git, top, filtered, CV_WORDS("checkout-index", "--force", prefix, "-z", "--stdin"));
    for (guint i = 0; i < filtered->len; i++) {
        g_autofree char *file = g_build_filename(top, filtered->pdata[i], NULL);
        g_autofree char *copy = g_strconcat(comparison->scratch_folder, filtered->pdata[i], NULL);

        if (!have_same_bytes(file, copy))
            g_hash_table_add(differing, g_strdup(filtered->pdata[i]));
    }
    cv_git_erase(git, comparison->scratch_folder);
}

/* `paths` have been written, and the commit has files of those names. */
static void compare_content(Comparison *comparison, Source source, const GPtrArray *paths)
{
    CvGit *git = comparison->git;
    g_autofree char *top = g_canonicalize_filename(source.prefix, comparison->top);
    g_autoptr(GHashTable) differing = new_set();
    g_autoptr(GPtrArray) plain = g_ptr_array_new();

    git->index_file = comparison->index_file;
    cv_git_run(git, top, CV_WORDS("read-tree", source.commit));
    compare_filtered(comparison, top, paths, plain, differing);
    cv_git_feed(git, top, plain, CV_WORDS("update-index", "--info-only", "-z", "--stdin"));

    g_autoptr(GPtrArray) changed = cv_git_list(
        git, top, CV_WORDS("diff-index", "--cached", "--name-only", "-z", source.commit, "--"));

    git->index_file = NULL;
    g_unlink(comparison->index_file);
    add_all(differing, changed);
    for (guint i = 0; i < paths->len && !git->error; i++) {
        g_autofree char *path = g_strconcat(source.prefix, paths->pdata[i], NULL);

        if (!g_hash_table_contains(differing, paths->pdata[i]))
            g_hash_table_remove(comparison->changes.written, path);
    }
}

static void note_tracked_folders(GHashTable *folders, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        g_hash_table_add(folders, g_strndup(path, (size_t)(slash - path) + 1));
}

static void compare(Comparison *comparison, Source source);

static gboolean has_prefix(void *path, void *value G_GNUC_UNUSED, void *prefix)
{
    return g_str_has_prefix(path, prefix);
}

/* A submodule that was only checked out holds nothing that its remotes lack. */
static void compare_submodule(Comparison *comparison, const char *path, const char *pinned)
{
    GHashTable *written = comparison->changes.written;
    g_autofree char *prefix = g_strconcat(path, "/", NULL);
    g_autofree char *git_file = g_strconcat(prefix, ".git", NULL);
    g_autofree char *git_folder = g_strconcat(git_file, "/", NULL);
    g_autofree char *folder = g_build_filename(comparison->top, path, NULL);

    g_hash_table_remove(written, prefix);
    if (!cv_submodule_is_checked_out(folder))
        return;
    if (cv_submodule_has_own_commits(comparison->git, folder, pinned)) {
        g_hash_table_insert(written, g_steal_pointer(&prefix), NULL);
        return;
    }
    g_hash_table_remove(written, git_file);
    g_hash_table_foreach_remove(written, has_prefix, git_folder);
    compare(comparison, (Source){prefix, "HEAD", .is_head = true});
}

static bool is_readable(const char *top, const char *path)
{
    g_autofree char *file = g_build_filename(top, path, NULL);

    return access(file, R_OK) == 0 || g_file_test(file, G_FILE_TEST_IS_SYMLINK);
}

/* A sparse checkout removes files, but they do not count as deleted. */
static void note_deletions(Comparison *comparison, const char *top, const GPtrArray *paths)
{
    g_autofree char *is_sparse =
        cv_git_ask(comparison->git, top, CV_WORDS("config", "--bool", "core.sparseCheckout"));

    for (guint i = 0; i < paths->len && g_strcmp0(is_sparse, "true") != 0; i++)
        g_hash_table_insert(comparison->changes.written, g_strdup(paths->pdata[i]), NULL);
}

static void compare(Comparison *comparison, Source source)
{
    g_autofree char *top = g_canonicalize_filename(source.prefix, comparison->top);
    g_autoptr(GPtrArray) entries =
        cv_git_list(comparison->git, top, CV_WORDS("ls-tree", "-r", "-z", source.commit));
    g_autoptr(GPtrArray) written = g_ptr_array_new();
    g_autoptr(GPtrArray) deleted = g_ptr_array_new_with_free_func(g_free);

    /* An entry has a mode, a type and an ID, and after a tab its name. */
    for (guint i = 0; i < entries->len; i++) {
        char *entry = entries->pdata[i];
        char *name = strchr(entry, '\t');

        *name++ = '\0';

        g_autofree char *path = g_strconcat(source.prefix, name, NULL);

        if (!*source.prefix)
            note_tracked_folders(comparison->tracked_folders, path);
        if (g_str_has_prefix(entry, CV_GITLINK_MODE)) {
            if (source.is_head)
                compare_submodule(comparison, path, strrchr(entry, ' ') + 1);
        } else if (g_hash_table_contains(comparison->changes.deleted, path)) {
            g_ptr_array_add(deleted, g_steal_pointer(&path));
        } else if (g_hash_table_contains(comparison->changes.written, path) &&
                   is_readable(top, name)) {
            g_ptr_array_add(written, name);
        }
    }
    if (written->len > 0)
        compare_content(comparison, source, written);
    if (deleted->len > 0 && source.is_head)
        note_deletions(comparison, top, deleted);
}

/* Returns the length of the start of `path` that names its outermost untracked folder, or 0. */
static size_t measure_untracked_folder(const Comparison *comparison, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *folder = g_strndup(path, (size_t)(slash - path) + 1);

        if (!g_hash_table_contains(comparison->tracked_folders, folder))
            return strlen(folder);
    }
    return 0;
}

static int compare_paths(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static size_t measure_common_folder(const char *one, const char *other)
{
    size_t length = 0;

    for (size_t i = 0; one[i] && one[i] == other[i]; i++)
        length = one[i] == '/' ? i + 1 : length;
    return length;
}

static void name_paths(const Comparison *comparison, json_t *names)
{
    guint count = 0;
    g_autofree const char **paths =
        (const char **)g_hash_table_get_keys_as_array(comparison->changes.written, &count);

    qsort((void *)paths, count, sizeof *paths, compare_paths);
    for (guint first = 0, end = 0; first < count; first = end) {
        size_t length = measure_untracked_folder(comparison, paths[first]);

        end = first + 1;
        while (length > 0 && end < count && strncmp(paths[first], paths[end], length) == 0)
            end++;

        g_autofree char *folder =
            g_strndup(paths[first], measure_common_folder(paths[first], paths[end - 1]));

        if (end - first > MAX_FILES_OF_FOLDER || strcmp(folder, paths[first]) == 0) {
            json_array_append_new(names, cv_json_text(folder));
            continue;
        }
        for (guint i = first; i < end; i++)
            json_array_append_new(names, cv_json_text(paths[i]));
    }
}

static void pick_ignored(CvGit *git, CvWorktree *worktree)
{
    g_autoptr(GPtrArray) listed = cv_git_list(
        git, worktree->path,
        CV_WORDS("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"));
    g_autoptr(GHashTable) ignored = new_set();

    add_all(ignored, listed);
    for (size_t i = 0; i < json_array_size(worktree->uncommitted); i++) {
        json_t *name = json_array_get(worktree->uncommitted, i);
        const char *path = json_string_value(name);
        bool is_ignored = g_hash_table_contains(ignored, path);

        for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
            g_autofree char *folder = g_strndup(path, (size_t)(slash - path) + 1);

            is_ignored |= g_hash_table_contains(ignored, folder);
        }
        if (is_ignored)
            json_array_append(worktree->ignored, name);
    }
}

/* After `git rm --cached`, a merge deletes the user's copy of a file that was meant to stay. */
static void note_untracked(CvGit *git, const CvWorktree *worktree, GHashTable *written)
{
    g_autoptr(GPtrArray) dropped =
        cv_git_list(git, worktree->path,
                    CV_WORDS("diff-tree", "-r", "--name-only", "--diff-filter=D", "-z",
                             worktree->base_commit, "HEAD", "--"));

    for (guint i = 0; i < dropped->len; i++) {
        if (cv_files_has(worktree->path, dropped->pdata[i]))
            g_hash_table_insert(written, g_strdup(dropped->pdata[i]), NULL);
    }
}

void cv_worktree_list_uncommitted(CvGit *git, CvWorktree *worktree, const char *git_directory)
{
    g_autofree char *index_file = g_build_filename(git_directory, "covey-index", NULL);
    g_autofree char *index_lock = g_strconcat(index_file, ".lock", NULL);
    g_autofree char *scratch_folder = g_build_filename(git_directory, "covey-files/", NULL);
    g_autoptr(GHashTable) tracked_folders = new_set();
    g_auto(CvChanges) changes = {0};

    cv_snapshot_compare(worktree->path, git_directory, &changes);
    note_untracked(git, worktree, changes.written);
    g_unlink(index_lock);

    Comparison comparison = {git,     worktree->path, index_file, scratch_folder,
                             changes, tracked_folders};

    if (g_hash_table_size(changes.written) + g_hash_table_size(changes.deleted) > 0)
        compare(&comparison, (Source){"", "HEAD", .is_head = true});

    g_autofree char *preparation =
        g_hash_table_size(changes.written) > 0
            ? cv_git_find_commit(git, worktree->path, worktree->preparation)
            : NULL;

    if (preparation)
        compare(&comparison, (Source){.prefix = "", .commit = preparation});
    cv_generated_forget(worktree->path, changes.written);
    json_array_clear(worktree->uncommitted);
    json_array_clear(worktree->ignored);
    name_paths(&comparison, worktree->uncommitted);
    if (json_array_size(worktree->uncommitted) > 0)
        pick_ignored(git, worktree);
}
