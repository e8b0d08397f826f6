/* Runs a task's hooks, one stage at a time and in the order that they were asked for.
 *
 * `format` and what follows are as for json_pack, and make the object of facts for the hooks. They
 * are not read if no hook wants them, so use "O" and never "o". */
#pragma once

#include "runtime/task/task.h"

typedef struct {
    CvStage stage;
    const char *tool;       /* of a stage that has one */
    CvHookOutcome *outcome; /* cleared first; borrowed until `wake` */
    CvSoon *wake;
} CvConsultation;

/* Schedules `wake` once the stage's hooks have answered, or at once if there are none. */
void cv_task_consult(CvTask *task, CvConsultation consultation, const char *format, ...);

/* Runs hooks that nobody waits for. If one blocks, the task fails. */
void cv_task_notify(CvTask *task, CvStage stage, const char *tool, const char *format, ...);

/* Returns the owned array of the hooks that bind the task at that stage, or NULL. */
GPtrArray *cv_task_select_hooks(const CvTask *task, CvStage stage, const char *tool);

/* If hooks are still to run, returns true and schedules `wake` when they have. */
bool cv_task_await_hooks(CvTask *task, CvSoon *wake);

/* Cancels the hooks that are waited for, which still wake their owners. Notifications go on. */
void cv_task_cancel_hooks(CvTask *task);

/* Gives the hooks that are left five seconds, so that a stop does not wait for their timeouts. */
void cv_task_hurry_hooks(CvTask *task);

/* Returns the owned error of an outcome that was cancelled or blocked, or NULL. */
GError *cv_outcome_error(const CvHookOutcome *outcome);
