/* A task's own worktree, which the tasks below it share unless they have theirs.
 *
 * It is opened before any of them takes a turn, and closed, with its work committed, before its
 * owner's result is committed. Each change of its state is a CV_EVENT_WORKTREE of the owner. */
#pragma once

#include "git/worktree.h"
#include "runtime/task/task.h"

/* Gives a new task the worktree that `details` describe, unless they are NULL. They must pass
 * cv_worktree_from_json. */
void cv_task_adopt_worktree(CvTask *task, const json_t *details);

/* Updates the task's worktree from the details of a stored CV_EVENT_WORKTREE. Does no I/O. */
void cv_task_restore_worktree(CvTask *task, const json_t *details);

/* Returns the worktree that the task works in, or NULL. Borrowed until the loop turns. */
const CvWorktree *cv_task_worktree(const CvTask *task);

/* Like cv_task_worktree, but returns NULL unless the worktree is the task's own. */
const CvWorktree *cv_task_own_worktree(const CvTask *task);

/* Waits until the task's worktree is ready, creating it again if necessary. A queued task's
 * worktree is created only once a slot is free for the task. Creation takes a command slot. */
CvOp *cv_task_enter_worktree(CvTask *task, CvDoneFn done, void *user);

/* Notes that the task has its slot, so another task's worktree may be created for the next slot. */
void cv_task_worktree_note_running(CvTask *task);

/* Records what a remote task, which works in a worktree, has left in a folder on its worker. */
void cv_task_note_remote_leftovers(CvTask *task, const char *leftovers);

/* Merges the work of `task` into the checkout of `caller`, which must outlast the merge. `message`
 * is for the commit, and may be NULL. Fails at once, and then never calls `done`, if the task has
 * not ended or has no worktree of its own. */
bool cv_task_merge_worktree(CvTask *task, const CvTask *caller, const char *message, CvDoneFn done,
                            void *user, GError **error);

/* Makes a merge of that task fail, unless there is none or its checkout has begun to move. */
void cv_task_cancel_merge(const CvTask *task);
