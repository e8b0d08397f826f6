/* The steps of a worktree's life. Each looks at what is really there, so any may be repeated, or
 * start from a record that a crash has left out of date. */
#pragma once

#include "base/loop.h"
#include "base/op.h"
#include "git/worktree.h"

typedef enum {
    /* Chooses its base, unless it exists, and warns of uncommitted changes that it will lack. */
    CV_WORKTREE_PLAN,
    /* Makes it exist. Follows a plan. */
    CV_WORKTREE_CREATE,
    /* Makes it active, once any hooks have run in it. */
    CV_WORKTREE_ACTIVATE,
    /* Commits its work and lists its leftovers, or removes it if it has neither. */
    CV_WORKTREE_FINISH,
    /* The same for a session that is being interrupted: what it removes stays in the trash. */
    CV_WORKTREE_FINISH_HURRIED,
    /* Commits its work, merges that and removes it; or fails, with the checkout as it was. */
    CV_WORKTREE_MERGE,
} CvWorktreeStep;

/* Takes `after`, which is to be recorded even if there is an error. */
typedef void (*CvWorktreeDoneFn)(CvWorktree *after, const GError *error, void *user);

/* Takes a step on a thread, from copies of the worktrees, by the rules of base/op.h. `host` is the
 * worktree to plan from or to merge into, whose own work is committed first; for NULL that is the
 * user's checkout. Activating and finishing cannot be cancelled. */
CvOp *cv_worktree_step_start(uv_loop_t *loop, CvWorktreeStep step, const CvWorktree *worktree,
                             const CvWorktree *host, CvWorktreeDoneFn done, void *user);

/* The same for CV_WORKTREE_MERGE, with the message of the commit that lands, unless that is blank.
 */
CvOp *cv_worktree_merge_start(uv_loop_t *loop, const CvWorktree *worktree, const CvWorktree *host,
                              const char *message, CvWorktreeDoneFn done, void *user);
