/* A root with no model: it starts a task for each of its messages, and ends when they have. */
#pragma once

#include "runtime/task/task.h"

/* Returns an owned runner. The tasks are of the root's own agent. `messages` is borrowed as long as
 * the runner. */
CvRunner *cv_each_runner_new(CvTask *root, const GPtrArray *messages);
