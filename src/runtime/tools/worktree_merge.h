/* Merges a task's work on behalf of a model or of the user, and says how that went. */
#pragma once

#include "git/worktree.h"
#include "runtime/task/task.h"

/* `report` is borrowed for the call. */
typedef void (*CvMergedFn)(const char *report, bool has_failed, void *user);

/* Merges the descendant of `caller` with that ID into the checkout of `caller`, which for the root
 * is the user's. No task need be at work, so a tree that was only restored will do. `message` is
 * for the commit, and may be NULL. `done` runs exactly once, never inside this call, and the
 * session must not finish before it has. The
 * handle cancels as cv_task_cancel_merge does. */
CvOp *cv_merge_task(CvTask *caller, const char *task_id, const char *message, CvMergedFn done,
                    void *user);

/* Returns the owned report of a merge that left `worktree` as it is now. `error` may be NULL. */
char *cv_merge_describe(const char *task_id, const CvWorktree *worktree, const GError *error);

/* Call this as a session starts. It rolls back an interrupted merge into the session's checkout,
 * and tells the user. It blocks meanwhile, since nothing may touch those files first. */
void cv_merge_recover_checkout(CvTree *tree);
