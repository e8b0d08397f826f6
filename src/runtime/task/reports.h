/* What a parent has seen of its tasks, so that it is given each result once. */
#pragma once

#include "runtime/task/task.h"

/* Notes that `viewer` has been given the result of `task`. That settles the report only if the
 * task has ended and the viewer is its parent. */
void cv_task_mark_reported(CvTask *task, const CvTask *viewer);

/* Records a list taken from `new_reports`, and frees it. That must be in the same turn of the loop
 * as the record of the text that reports them, or a crash could part the two. */
void cv_task_record_reports(GSList *reports);

/* In place of that, if the text reaches no one: the tasks owe their reports again. */
void cv_task_withdraw_reports(GSList *reports);

/* Finishes a call with `text`, which it takes, and which gives the caller's new reports. */
void cv_task_finish_call(CvInvocation *invocation, char *text, bool is_error);

/* Notes a look at a running task, and returns how many in a row have found no more text. */
int cv_task_count_view(CvTask *task);
