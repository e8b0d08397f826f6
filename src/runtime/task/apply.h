/* Changes a task's durable state as one of its records says.
 *
 * Live code builds a record and passes it to cv_task_record, which stores it and applies it. A
 * resumed session applies the records that it reads, and a worker's records are checked and then
 * recorded like live ones. So all three reach the same state. */
#pragma once

#include "runtime/task/task.h"

/* `record` must have its number. */
void cv_task_apply(CvTask *task, const CvEvent *record);
