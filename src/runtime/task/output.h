/* Reads a task's text so far or, once it has ended, its output.
 *
 * A long output leaves memory when it is committed. Reading it back is the one time that the loop's
 * thread touches the store: it takes no more than was asked for, and never waits for the writer. */
#pragma once

#include "runtime/task/task.h"

/* Drops a long output, which the record of that number holds. */
void cv_task_evict_output(CvTask *task, uint64_t record);

/* Returns the length of the output in bytes, without reading the store. */
size_t cv_task_output_length(const CvTask *task);

/* Returns the owned start of the output: whole characters, and at least `length` bytes if it has
 * them. If the store cannot be read, the text says that instead. */
char *cv_task_read_output(const CvTask *task, size_t length);
