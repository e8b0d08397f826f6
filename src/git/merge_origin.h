/* Tells a task's own changes from all else that its branch holds. These calls block.
 *
 * The branch also holds the commits that the task started from, and those that it merged, pulled or
 * checked out. A commit counts as someone else's only on evidence: the worktree's reflog does not
 * show it being made, and it was pulled or is known from elsewhere in the repository. */
#pragma once

#include "git/git.h"
#include "git/worktree.h"

/* It owns its members. */
typedef struct {
    char *tip;
    char *since; /* the task's own changes lead from this commit, maybe on no branch, to `tip` */
    GPtrArray *bases;  /* the newest commits of others that the checkout lacks */
    bool has_taken_in; /* some of those came after the task's start */
} CvMergeOrigin;

/* Returns an owned description of the worktree's branch, whose tip is `tip`. Returns NULL if it has
 * gained nothing that the checkout at `top` lacks, or on failure. */
CvMergeOrigin *cv_merge_origin_find(CvGit *git, const CvWorktree *worktree, const char *top,
                                    const char *tip);

/* Returns the owned IDs of the commits of others that the task's commits build on, or none if it
 * has taken in no commit since its start. Another clone cannot tell them apart without these. */
GPtrArray *cv_merge_list_taken_in(CvGit *git, const CvWorktree *worktree, const char *tip);

/* Whether the checkout at `top` has the work up to `tip`, in its history or as one new commit. */
bool cv_merge_has_landed(CvGit *git, const char *top, const char *tip);

void cv_merge_origin_free(CvMergeOrigin *origin);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvMergeOrigin, cv_merge_origin_free)
