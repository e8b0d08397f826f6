/* Tasks described in text for a model: the layouts of list, view and transfer_task. Each of the
 * three is owned, is cut to fit the viewer's room for results, and is charged to it. */
#pragma once

#include "runtime/task/task.h"

/* Returns the bytes that one report to `viewer` may take, which is never too few to be useful. */
size_t cv_report_room(const CvTask *viewer);

/* Returns an owned "3 completed, 1 failed" for an array of tasks. */
char *cv_report_counts(const GPtrArray *tasks);

/* All the viewer's descendants, in start order. */
char *cv_report_list(CvTask *viewer);

/* One page of the task's output, from a byte `offset`. A first page counts as its report. */
char *cv_report_view(CvTask *viewer, CvTask *task, size_t offset);

/* The result of a task that has ended, for the parent that was blocked on it. */
char *cv_report_transfer(CvTask *viewer, const CvTask *task);
