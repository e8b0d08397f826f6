#include "git/merge_origin.h"

#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "git/folder.h"
#include "git/merge_reflog.h"
#include "git/merge_tree.h"

enum {
    MAX_REFLOG_COMMITS = 1000
};

/* These patterns match what git writes in a reflog, which is the same in every locale. */
static const char made_pattern[] =
    "^(commit|cherry-pick|revert|am)\\b|^(merge|pull)\\b.*: Merge made by |"
    "^(rebase|pull)\\b.* \\((pick|continue|reword|edit|squash|fixup|merge)\\): ";
static const char pulled_pattern[] = "^pull\\b.*(: Fast-forward| \\(start\\): )";
static const char pull_merge_pattern[] = "^pull\\b.*: Merge made by ";

/* Returns the owned lines that `words`, followed by `more`, print. */
static GStrv ask_lines(CvGit *git, const char *top, const char *const *words, const GPtrArray *more)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_addv(builder, (const char **)words);
    for (guint i = 0; more && i < more->len; i++)
        g_strv_builder_add(builder, more->pdata[i]);
    g_strv_builder_add(builder, "--");

    g_auto(GStrv) all = g_strv_builder_end(builder);
    g_autofree char *text = cv_git_ask(git, top, (const char *const *)all);

    return g_strsplit(text ? text : "", "\n", -1);
}

static void add_all(GHashTable *set, char **commits)
{
    for (; *commits; commits++)
        g_hash_table_add(set, g_strdup(*commits));
}

static bool has_message(const CvReflogEntry *entry, const char *pattern)
{
    return g_regex_match_simple(pattern, entry->message, G_REGEX_RAW, 0);
}

/* Adds to `own` the commits that were made under `reference` or that covey merged there, and to
 * `others` the commits that were pulled. */
static void read_task_reflog(CvGit *git, const char *top, const char *reference, GHashTable *own,
                             GPtrArray *others)
{
    g_autoptr(GArray) entries = cv_reflog_read(git, top, reference);

    for (guint i = 0; i < entries->len; i++) {
        const CvReflogEntry *entry = &g_array_index(entries, CvReflogEntry, i);

        if (cv_merge_reflog_is_merge(entry) && i + 1 < entries->len) {
            g_autoptr(GPtrArray) bases = g_ptr_array_new_with_free_func(g_free);

            cv_merge_reflog_add_others(entry, bases);

            g_auto(GStrv) merged = ask_lines(
                git, top,
                CV_WORDS("rev-list", "--ignore-missing", entry->commit, "--not", entry[1].commit),
                bases);

            add_all(own, merged);
            g_ptr_array_extend_and_steal(others, g_steal_pointer(&bases));
        }
        if (has_message(entry, made_pattern))
            g_hash_table_add(own, g_strdup(entry->commit));
        if (has_message(entry, pull_merge_pattern))
            g_ptr_array_add(others, g_strconcat(entry->commit, "^2", NULL));
        else if (has_message(entry, pulled_pattern))
            g_ptr_array_add(others, g_strdup(entry->commit));
    }
}

/* Adds to `own` the commits that the task made, and those that nothing else accounts for. The
 * checkout's reflog accounts for commits that the user has since amended or dropped. */
static void gather_own(CvGit *git, const CvWorktree *worktree, const char *tip,
                       const GArray *checkout_reflog, GHashTable *own)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *reference = cv_git_branch_reference(worktree->branch);
    g_autofree char *exclusion = g_strconcat("--exclude=", worktree->branch, NULL);

    read_task_reflog(git, worktree->repository, reference, own, others);
    if (cv_worktree_exists(worktree))
        read_task_reflog(git, worktree->path, "HEAD", own, others);
    for (guint i = 0; i < MIN(checkout_reflog->len, MAX_REFLOG_COMMITS); i++)
        g_ptr_array_add(others, g_strdup(g_array_index(checkout_reflog, CvReflogEntry, i).commit));

    g_auto(GStrv) unaccounted =
        ask_lines(git, worktree->repository,
                  CV_WORDS("rev-list", "--ignore-missing", tip, "--not", worktree->base_commit,
                           exclusion, "--branches", "--remotes", "--tags"),
                  others);

    add_all(own, unaccounted);
}

static bool landed(CvGit *git, const char *top, const GArray *reflog, const char *commit)
{
    for (guint i = 0; i < reflog->len; i++) {
        const CvReflogEntry *entry = &g_array_index(reflog, CvReflogEntry, i);

        if (cv_merge_reflog_names(entry, commit) &&
            cv_git_contains(git, top, "HEAD", entry->commit))
            return true;
    }
    return false;
}

/* Returns an owned "COMMIT PARENT..." for each commit that the branch has gained and that has not
 * reached the checkout in any form, parents first. */
static GStrv list_gained(CvGit *git, const char *top, const char *base, const char *tip,
                         const GArray *reflog)
{
    const char *const words[] = {
        "rev-list", "--topo-order", "--reverse", "--parents", "--ignore-missing",
        tip,        "--not",        base,        "HEAD",      NULL};
    g_auto(GStrv) lines = ask_lines(git, top, words, NULL);
    g_autoptr(GPtrArray) merged = g_ptr_array_new_with_free_func(g_free);

    for (char **line = lines; *line; line++) {
        if (landed(git, top, reflog, *line))
            g_ptr_array_add(merged, g_strndup(*line, strcspn(*line, " ")));
    }
    return merged->len > 0 ? ask_lines(git, top, words, merged) : g_steal_pointer(&lines);
}

/* Adds to `starts` the commits of others that the task's commits build on. A descendant of a task's
 * commit counts as the task's too; otherwise that commit would be left out with it. Returns whether
 * any commit in `gained` is not the task's own. */
static bool divide(const char *tip, char **gained, GHashTable *candidates, GPtrArray *starts)
{
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool has_others = false;

    for (; *gained; gained++) {
        g_auto(GStrv) commits = g_strsplit(*gained, " ", -1);
        bool is_own = g_hash_table_contains(candidates, commits[0]);

        for (char **parent = commits + 1; *parent; parent++)
            is_own |= g_hash_table_contains(own, *parent);
        has_others |= !is_own;
        if (!is_own)
            continue;
        g_hash_table_add(own, g_strdup(commits[0]));
        for (char **parent = commits + 1; *parent; parent++) {
            if (!g_hash_table_contains(own, *parent) && !cv_names_contain(starts, *parent))
                g_ptr_array_add(starts, g_strdup(*parent));
        }
    }
    if (g_hash_table_size(own) == 0)
        g_ptr_array_add(starts, g_strdup(tip));
    return has_others;
}

/* Returns an owned commit with the changes of both. `one` may be NULL. */
static char *join(CvGit *git, const char *top, const char *one, const char *other)
{
    if (!one || cv_git_contains(git, top, other, one))
        return g_strdup(other);
    if (cv_git_contains(git, top, one, other))
        return g_strdup(one);

    g_autofree char *tree = cv_merge_trees(git, top, one, other, NULL);

    return cv_merge_make_commit(git, top, tree, "What a task built on", one, other);
}

/* Returns the number of files plus the number of lines that differ. */
static long measure_distance(CvGit *git, const char *top, const char *from, const char *to)
{
    g_autoptr(GPtrArray) lines =
        cv_git_list(git, top, CV_WORDS("diff-tree", "-r", "--numstat", "-z", from, to, "--"));
    long distance = lines->len;

    for (guint i = 0; i < lines->len; i++) {
        char *rest = NULL;

        distance += strtol(lines->pdata[i], &rest, 10);
        distance += strtol(rest, NULL, 10);
    }
    return distance;
}

/* A task that amends, squashes or rebases the commits it started from makes their changes look like
 * its own. A task that moves to another branch leaves them behind. The smaller difference tells
 * which happened. */
static void allow_for_rewritten_base(CvGit *git, const char *top, const char *base,
                                     CvMergeOrigin *origin)
{
    g_autofree char *with_base = join(git, top, origin->since, base);

    if (!origin->since || (g_strcmp0(with_base, origin->since) != 0 &&
                           measure_distance(git, top, with_base, origin->tip) <
                               measure_distance(git, top, origin->since, origin->tip))) {
        g_free(origin->since);
        origin->since = g_steal_pointer(&with_base);
        g_ptr_array_add(origin->bases, g_strdup(base));
    }
}

CvMergeOrigin *cv_merge_origin_find(CvGit *git, const CvWorktree *worktree, const char *top,
                                    const char *tip)
{
    const char *base = worktree->base_commit;

    if (!tip || g_strcmp0(tip, base) == 0)
        return NULL;

    g_autoptr(GArray) reflog = cv_reflog_read(git, top, "HEAD");
    g_auto(GStrv) gained = list_gained(git, top, base, tip, reflog);

    if (!*gained)
        return NULL;

    g_autoptr(GHashTable) candidates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) starts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(CvMergeOrigin) origin = g_new0(CvMergeOrigin, 1);
    g_autofree char *head = cv_git_find_commit(git, top, "HEAD");

    origin->tip = g_strdup(tip);
    origin->bases = g_ptr_array_new_with_free_func(g_free);
    gather_own(git, worktree, tip, reflog, candidates);
    origin->has_taken_in = divide(tip, gained, candidates, starts);
    for (guint i = 0; i < starts->len; i++) {
        const char *start = starts->pdata[i];
        g_autofree char *since = origin->since;

        origin->since = join(git, top, since, start);
        if (!head || (strcmp(head, start) != 0 && !cv_git_contains(git, top, head, start)))
            g_ptr_array_add(origin->bases, g_strdup(start));
    }
    if (g_strcmp0(origin->since, base) != 0)
        allow_for_rewritten_base(git, top, base, origin);
    return git->error ? NULL : g_steal_pointer(&origin);
}

GPtrArray *cv_merge_list_taken_in(CvGit *git, const CvWorktree *worktree, const char *tip)
{
    const char *top = worktree->repository;
    GPtrArray *starts = g_ptr_array_new_with_free_func(g_free);

    if (g_strcmp0(tip, worktree->base_commit) == 0)
        return starts;

    g_autoptr(GArray) reflog = cv_reflog_read(git, top, "HEAD");
    g_autoptr(GHashTable) candidates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) gained = ask_lines(git, top,
                                     CV_WORDS("rev-list", "--topo-order", "--reverse", "--parents",
                                              tip, "--not", worktree->base_commit),
                                     NULL);

    gather_own(git, worktree, tip, reflog, candidates);
    if (!divide(tip, gained, candidates, starts))
        g_ptr_array_set_size(starts, 0);
    return starts;
}

bool cv_merge_has_landed(CvGit *git, const char *top, const char *tip)
{
    if (!tip)
        return false;

    g_autofree char *commit = cv_git_find_commit(git, top, tip);

    if (commit && cv_git_contains(git, top, "HEAD", commit))
        return true;

    g_autoptr(GArray) reflog = cv_reflog_read(git, top, "HEAD");

    return landed(git, top, reflog, tip);
}

void cv_merge_origin_free(CvMergeOrigin *origin)
{
    g_free(origin->tip);
    g_free(origin->since);
    g_ptr_array_unref(origin->bases);
    g_free(origin);
}
