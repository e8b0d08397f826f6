/* The steps of a worktree's life. Each looks at what is really there, so any may be repeated, or
 * start from a record that a crash has left out of date. */
#pragma once

#include "base/loop.h"
#include "base/op.h"
#include "git/worktree.h"

typedef enum {
    /* Chooses the base, unless the worktree exists, and warns of uncommitted changes it lacks. */
    CV_WORKTREE_PLAN,
    /* Creates the worktree. This step follows CV_WORKTREE_PLAN. */
    CV_WORKTREE_CREATE,
    /* Marks the worktree active, once any hooks have run in it. */
    CV_WORKTREE_ACTIVATE,
    /* Commits the work and lists the leftovers, or removes the worktree if it has neither. */
    CV_WORKTREE_FINISH,
    /* Finishes for a session that is being interrupted: what is removed stays in the trash. */
    CV_WORKTREE_FINISH_HURRIED,
    /* Commits, merges and removes the worktree; or fails, with the checkout as it was. */
    CV_WORKTREE_MERGE,
} CvWorktreeStep;

/* Takes `after`, which is to be recorded even if there is an error. */
typedef void (*CvWorktreeDoneFn)(CvWorktree *after, const GError *error, void *user);

/* Runs a step on a thread, on copies of the worktrees, by the rules of base/op.h. `host` is the
 * worktree to plan from or to merge into, whose own work is committed first; for NULL that is the
 * user's checkout. Activating and finishing cannot be cancelled. */
CvOp *cv_worktree_step_start(uv_loop_t *loop, CvWorktreeStep step, const CvWorktree *worktree,
                             const CvWorktree *host, CvWorktreeDoneFn done, void *user);

/* Starts CV_WORKTREE_MERGE. `message`, unless it is blank, is that of the commit that lands. */
CvOp *cv_worktree_merge_start(uv_loop_t *loop, const CvWorktree *worktree, const CvWorktree *host,
                              const char *message, CvWorktreeDoneFn done, void *user);
