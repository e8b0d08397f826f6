/* Begins, stops and ends tasks. These rules hold for every task, whatever runs it:
 *   - It ends once, and only after its runner and all its children have ended.
 *   - Its status is final only once its result is committed.
 *   - If it ends its turn with children alive it sleeps, and is woken with their results.
 *   - If it fails or is stopped, its children are stopped.
 *   - A background task's result is reported to its parent once.
 *   - It does not end with a message in its inbox, unless it fails or is stopped.
 *
 * A task that has ended may begin again, and all of that then holds anew. */
#pragma once

#include "runtime/task/task.h"

/* Waits for a task to end. The struct is embedded in its owner. */
typedef struct {
    CvCallback on_end; /* must only take note and schedule */
    void *user;
} CvTaskWatch;

/* Returns an owned, idle task with no parent. `agent` is borrowed as long as the task has it. */
CvTask *cv_task_new_root(CvTree *tree, const CvAgent *agent);

/* Returns an owned, idle child, which `parent` lists. `id` is interned; `text` gives the title. */
CvTask *cv_task_new_child(CvTask *parent, const CvAgent *agent, const char *id, const char *text,
                          bool is_background);

/* Starts a turn of an idle task. A task that has ended goes on with its history. Any ancestor that
 * has ended begins again too, asleep, so that it can receive the result. */
void cv_task_begin(CvTask *task, CvTurn turn);

/* Gives a turn with no message to a task that is idle or asleep, and else does nothing. */
void cv_task_wake(CvTask *task);

/* Continues a restored task, which has either ended or is between turns. If its parent is to be
 * resumed too, resume the parent first. */
void cv_task_resume(CvTask *task);

/* Makes its next turn start with a new runner. Call it only between turns. */
void cv_task_free_runner(CvTask *task);

/* Cancels the task's turn and the tasks that it is blocked on. Its other tasks go on, but their
 * results wait for its next message, also if it was asleep. Once none is left, it ends as
 * stopped. */
void cv_task_interrupt(CvTask *task);

/* Asks the task and all its descendants to end, unless the task is already ending. */
void cv_task_stop(CvTask *task);

/* Stops the task in such a way that a resumed session takes its work up again. */
void cv_task_suspend(CvTask *task);

/* `watch` is called once when the task ends. The task must not have ended yet. */
void cv_task_watch(CvTask *task, CvTaskWatch *watch);
void cv_task_unwatch(CvTask *task, CvTaskWatch *watch);

/* Changes a status that is not final, and records the change. */
void cv_task_set_status(CvTask *task, CvStatus status);

/* The task has its first slot, and so is no longer queued. May be repeated. */
void cv_task_note_running(CvTask *task);

/* Gives an idle task a runner, which it takes, in place of the one that the tree would make. */
void cv_task_set_runner(CvTask *task, CvRunner *runner);

/* Keeps the children that have ended so far from waking the task. */
void cv_task_suppress_wakeup(CvTask *task);

/* Restores a task that had not ended, and leaves it between turns. */
void cv_task_restore_open(CvTask *task);

/* Frees a task, which must be idle, but not its children. */
void cv_task_free(CvTask *task);
