/* A message for a task that has had its first: it steers a running one, and continues one that has
 * ended. */
#pragma once

#include "runtime/task/task.h"

/* Fails, with a message for the sender, if the task or one above it is on its way to ending. */
bool cv_task_send(CvTask *task, const char *message, GError **error);
