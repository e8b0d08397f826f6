#include "git/merge_plan.h"

#include <string.h>
#include <sys/stat.h>

/* The stored form is a series of texts, each ended by NUL: two commits, and then the changes. */
enum {
    HEADER_FIELDS = 2,
    CHANGE_FIELDS = 4,
    RAW_DIFF_FIELDS = 5,
};

static void free_change(void *item)
{
    g_autofree CvMergeChange *change = item;

    g_free(change->path);
    g_free(change->old_entry);
    g_free(change->new_entry);
    g_free(change->old_stamp);
    g_free(change->new_stamp);
}

static CvMergePlan *new_empty(const char *head, const char *commit)
{
    CvMergePlan plan = {g_strdup(head), g_strdup(commit),
                        g_ptr_array_new_with_free_func(free_change)};

    return g_memdup2(&plan, sizeof plan);
}

static void add_change(CvMergePlan *plan, const char *path, const char *old_entry,
                       const char *new_entry, const char *new_stamp)
{
    CvMergeChange change = {g_strdup(path), g_strdup(old_entry), g_strdup(new_entry), g_strdup(""),
                            g_strdup(new_stamp)};

    g_ptr_array_add(plan->changes, g_memdup2(&change, sizeof change));
}

CvMergePlan *cv_merge_plan_new(CvGit *git, const char *top, const char *head, const char *commit)
{
    CvMergePlan *plan = new_empty(head, commit);
    g_autoptr(GPtrArray) items = cv_git_list(
        git, top,
        CV_WORDS("diff-tree", "-r", "-z", "--ignore-submodules=none", head, commit, "--"));

    /* ":OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS" comes before each path. */
    for (guint i = 0; i + 1 < items->len; i += 2) {
        g_auto(GStrv) fields = g_strsplit((char *)items->pdata[i] + 1, " ", RAW_DIFF_FIELDS);
        g_autofree char *old_entry = g_strjoin(" ", fields[0], fields[2], NULL);
        g_autofree char *new_entry = g_strjoin(" ", fields[1], fields[3], NULL);

        add_change(plan, items->pdata[i + 1], old_entry, new_entry, "");
    }
    return plan;
}

static void append_fields(GString *out, const char *const *fields)
{
    for (; *fields; fields++)
        g_string_append_len(out, *fields, (gssize)strlen(*fields) + 1);
}

void cv_merge_plan_save(CvGit *git, const CvMergePlan *plan, const char *file)
{
    g_autoptr(GString) out = g_string_new(NULL);

    append_fields(out, CV_WORDS(plan->head, plan->commit));
    for (guint i = 0; i < plan->changes->len; i++) {
        const CvMergeChange *change = plan->changes->pdata[i];

        append_fields(
            out, CV_WORDS(change->path, change->old_entry, change->new_entry, change->new_stamp));
    }
    if (!git->error)
        g_file_set_contents_full(file, out->str, (gssize)out->len,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                 DEFFILEMODE, &git->error);
}

CvMergePlan *cv_merge_plan_load(CvGit *git, const char *file)
{
    g_autofree char *bytes = NULL;
    size_t length = 0;
    g_autoptr(GPtrArray) fields = g_ptr_array_new();

    if (git->error || !g_file_test(file, G_FILE_TEST_EXISTS) ||
        !g_file_get_contents(file, &bytes, &length, &git->error))
        return NULL;
    for (size_t start = 0; start < length; start += strlen(bytes + start) + 1)
        g_ptr_array_add(fields, bytes + start);
    if (fields->len % CHANGE_FIELDS != HEADER_FIELDS) {
        cv_git_fail(git, "%s is damaged", file);
        return NULL;
    }

    CvMergePlan *plan = new_empty(fields->pdata[0], fields->pdata[1]);

    for (guint i = HEADER_FIELDS; i < fields->len; i += CHANGE_FIELDS)
        add_change(plan, fields->pdata[i], fields->pdata[i + 1], fields->pdata[i + 2],
                   fields->pdata[i + 3]);
    return plan;
}

void cv_merge_plan_free(CvMergePlan *plan)
{
    g_free(plan->head);
    g_free(plan->commit);
    g_ptr_array_unref(plan->changes);
    g_free(plan);
}

bool cv_merge_entry_is_absent(const char *entry)
{
    return g_str_has_prefix(entry, "000000 ");
}

bool cv_merge_entry_is_submodule(const char *entry)
{
    return g_str_has_prefix(entry, "160000 ");
}

bool cv_merge_entry_is_file(const char *entry)
{
    return !cv_merge_entry_is_absent(entry) && !cv_merge_entry_is_submodule(entry);
}

GHashTable *cv_merge_ask_paths(CvGit *git, const char *top, const char *const *words)
{
    g_autoptr(GPtrArray) items = cv_git_list(git, top, words);
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < items->len; i++)
        g_hash_table_add(paths, g_strdup(items->pdata[i]));
    return paths;
}

GHashTable *cv_merge_ask_changed(CvGit *git, const char *top, const char *from, const char *to)
{
    return cv_merge_ask_paths(git, top,
                              CV_WORDS("diff-tree", "-r", "--name-only", "-z",
                                       "--ignore-submodules=none", from, to, "--"));
}

GHashTable *cv_merge_ask_staged(CvGit *git, const char *top, const char *commit)
{
    return cv_merge_ask_paths(git, top,
                              CV_WORDS("diff-index", "--cached", "--name-only", "-z",
                                       "--ignore-submodules=none", commit, "--"));
}
