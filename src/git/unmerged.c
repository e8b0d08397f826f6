#include "git/unmerged.h"

#include "git/folder.h"

/* Returns an owned object keyed by covey's branch refs that HEAD lacks, or null if git fails. */
static json_t *list_unmerged_branches(const char *repository)
{
    CvGit git = {0};
    g_autofree char *text = cv_git_ask(
        &git, repository,
        CV_WORDS("for-each-ref", "--format=%(refname)", "--no-merged=HEAD", "refs/heads/covey-*"));
    g_auto(GStrv) references = g_strsplit(text ? text : "", "\n", -1);
    json_t *set = text ? json_object() : json_null();

    g_clear_error(&git.error);
    for (char **reference = references; *reference; reference++)
        json_object_set_new(set, *reference, json_true());
    return set;
}

/* `known` caches the answer for each repository. */
static bool is_branch_unmerged(json_t *known, const CvWorktree *worktree)
{
    g_autofree char *reference = cv_git_branch_reference(worktree->branch);

    if (!json_object_get(known, worktree->repository))
        json_object_set_new(known, worktree->repository,
                            list_unmerged_branches(worktree->repository));

    const json_t *set = json_object_get(known, worktree->repository);

    return json_is_null(set) || json_object_get(set, reference);
}

/* Returns whether any work is left. */
static bool update(json_t *known, CvWorktree *worktree)
{
    bool is_over = worktree->state == CV_WORKTREE_MERGED || worktree->state == CV_WORKTREE_REMOVED;

    if (is_over || (worktree->diffstat && !is_branch_unmerged(known, worktree)))
        g_clear_pointer(&worktree->diffstat, g_free);
    if (worktree->state == CV_WORKTREE_ACTIVE) {
        json_array_clear(worktree->uncommitted);
        json_array_append_new(worktree->uncommitted, json_string("./"));
    }
    if (!cv_worktree_exists(worktree)) {
        json_array_clear(worktree->uncommitted);
        json_array_clear(worktree->ignored);
        json_array_clear(worktree->stray_commits);
    }
    return worktree->diffstat || cv_worktree_has_any_leftovers(worktree);
}

static void sift(json_t *records, bool is_live)
{
    g_autoptr(json_t) known = json_object();
    const char *key = NULL;
    json_t *record = NULL;
    void *next = NULL;

    json_object_foreach_safe (records, next, key, record) {
        g_autoptr(CvWorktree) worktree = cv_worktree_from_json(record, NULL);

        if (worktree && !(is_live && worktree->state <= CV_WORKTREE_ACTIVE) &&
            update(known, worktree))
            json_object_set_new(records, key, cv_worktree_to_json(worktree));
        else
            json_object_del(records, key);
    }
}

void cv_worktrees_sift_unmerged(json_t *records)
{
    sift(records, false);
}

void cv_worktrees_sift_unmerged_live(json_t *records)
{
    sift(records, true);
}
