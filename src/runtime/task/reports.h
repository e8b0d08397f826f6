/* What a parent has seen of its tasks, so that it is given each result once. */
#pragma once

#include "runtime/task/task.h"

/* Sets whether a task's parent has yet to be given its result. The report must not be queued. */
void cv_task_set_report_owed(CvTask *task, bool is_owed);

/* Queues the report of a task that has ended, if it owes one, and returns whether it does. */
bool cv_task_queue_report(CvTask *task);
void cv_task_unqueue_report(CvTask *task);

/* Notes that `viewer` has been given the result of `task`. That settles the report only if the
 * task has ended and the viewer is its parent. */
void cv_task_mark_reported(CvTask *task, const CvTask *viewer);

/* Records the `reported` list of a call, and frees it. That must be in the same turn of the loop
 * as the record of the text that reports them, or a crash could part the two. */
void cv_task_record_reports(GSList *reports);

/* Does the same for the reports that `parent` has been given outside a call. */
void cv_task_record_new_reports(CvTask *parent);

/* Takes a list whose text reached no one, and makes those tasks owe their reports again. */
void cv_task_withdraw_reports(GSList *reports);

/* Finishes a call with `text`, which it takes, and which holds the caller's new reports. */
void cv_task_finish_call(CvInvocation *invocation, char *text, bool is_error);

/* Notes a look at a running task, and returns how many in a row have found no more text. */
int cv_task_count_view(CvTask *task);
