/* Holds each turn of a task back until the hooks that open it have run. */
#pragma once

#include "runtime/task/task.h"

/* Takes `inner`, and returns an owned runner around it. What the hooks say becomes the task's
 * `hook_context`. If a hook blocks, the turn fails and `inner` never gets it. */
CvRunner *cv_start_hooks_runner_new(CvTask *task, CvRunner *inner);
