#include "git/merge_obstacles.h"

#include <string.h>

#include "base/text.h"
#include "git/merge_files.h"

typedef struct {
    const char *top;
    GHashTable *changes;  /* from each path of the plan to its change */
    GHashTable *is_named; /* the paths in `names` */
    GPtrArray *names;
} Search;

static void note(Search *search, const char *path)
{
    if (g_hash_table_contains(search->is_named, path))
        return;

    char *copy = g_strdup(path);

    g_hash_table_add(search->is_named, copy);
    g_ptr_array_add(search->names, copy);
}

/* Compare the content, because the user's index may have been told to overlook a file. */
static GHashTable *ask_edited(CvGit *git, const char *top, CvMergePlan *plan,
                              const char *spare_index)
{
    g_autoptr(GPtrArray) present = g_ptr_array_new();

    for (guint i = 0; i < plan->changes->len; i++) {
        CvMergeChange *change = plan->changes->pdata[i];

        if (!cv_merge_entry_is_file(change->old_entry))
            continue;
        g_free(change->old_stamp);
        change->old_stamp = cv_files_stamp(top, change->path);
        if (*change->old_stamp)
            g_ptr_array_add(present, change->path);
    }
    if (present->len == 0)
        return g_hash_table_new(g_str_hash, g_str_equal);
    git->index_file = spare_index;
    cv_git_run(git, top, CV_WORDS("read-tree", plan->head));
    cv_git_feed(git, top, present, CV_WORDS("update-index", "--info-only", "-z", "--stdin"));

    GHashTable *edited = cv_merge_ask_staged(git, top, plan->head);

    git->index_file = NULL;
    return edited;
}

/* Returns the borrowed key of `table` that is `path` or a folder above it, or NULL. */
static const char *find_at_or_above(GHashTable *table, const char *path)
{
    g_autofree char *rest = g_strdup(path);
    void *key = NULL;

    while (!g_hash_table_lookup_extended(table, rest, &key, NULL) && strchr(rest, '/'))
        *strrchr(rest, '/') = '\0';
    return key;
}

static void note_tracked(CvGit *git, Search *search, CvMergePlan *plan, const char *spare_index)
{
    g_autoptr(GHashTable) edited = ask_edited(git, search->top, plan, spare_index);
    g_autoptr(GHashTable) staged = cv_merge_ask_staged(git, search->top, plan->head);
    g_autoptr(GHashTable) deleted =
        cv_merge_ask_paths(git, search->top, CV_WORDS("ls-files", "--deleted", "-z"));
    g_autoptr(GList) staged_paths = g_hash_table_get_keys(staged);

    for (guint i = 0; i < plan->changes->len; i++) {
        const CvMergeChange *change = plan->changes->pdata[i];
        const char *staged_path = find_at_or_above(staged, change->path);

        if (staged_path)
            note(search, staged_path);
        if (g_hash_table_contains(edited, change->path) ||
            (g_hash_table_contains(deleted, change->path) &&
             cv_merge_entry_is_file(change->new_entry)))
            note(search, change->path);
    }
    for (const GList *each = staged_paths; each; each = each->next) {
        if (find_at_or_above(search->changes, each->data))
            note(search, each->data);
    }
}

static void note_unless_replaced(Search *search, const char *path)
{
    const CvMergeChange *change = g_hash_table_lookup(search->changes, path);

    if (!change || !cv_merge_entry_is_file(change->old_entry))
        note(search, path);
}

static void note_untracked(Search *search, const CvMergeChange *change)
{
    g_autofree char *blocker = cv_files_find_blocker(search->top, change->path);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

    if (blocker)
        note_unless_replaced(search, blocker);
    /* A submodule's files are its own, and a folder may stay where a file is only deleted. */
    if (cv_merge_entry_is_file(change->new_entry) || cv_files_has(search->top, change->path))
        cv_files_list(search->top, change->path, files);
    g_ptr_array_sort(files, cv_text_compare_items);
    for (guint i = 0; i < files->len; i++)
        note_unless_replaced(search, files->pdata[i]);
}

void cv_merge_check_obstacles(CvGit *git, const char *top, CvMergePlan *plan,
                              const char *spare_index)
{
    g_autoptr(GHashTable) changes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) is_named = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    Search search = {top, changes, is_named, names};

    for (guint i = 0; i < plan->changes->len; i++) {
        CvMergeChange *change = plan->changes->pdata[i];

        g_hash_table_insert(changes, change->path, change);
    }
    note_tracked(git, &search, plan, spare_index);
    for (guint i = 0; i < plan->changes->len; i++)
        note_untracked(&search, plan->changes->pdata[i]);

    g_autofree char *list = cv_git_name_paths(names);

    if (names->len > 0)
        cv_git_fail(git,
                    "uncommitted changes in %s are in the way: %s\nOnce they are committed, "
                    "stashed or moved, merge again.",
                    top, list);
}
