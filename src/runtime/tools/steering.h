/* Sends a further message, which steers a running task or continues a task that has ended. */
#pragma once

#include "runtime/task/task.h"

/* Fails, with a message for the sender, if the task or one above it is ending. */
bool cv_task_send(CvTask *task, const char *message, GError **error);
