/* A root with no model: it starts a task for each of its messages, and ends when they have. */
#pragma once

#include "runtime/task/task.h"

/* Returns an owned runner, which borrows `messages`. The tasks use the root's own agent. */
CvRunner *cv_each_runner_new(CvTask *root, const GPtrArray *messages);
