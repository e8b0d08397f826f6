/* The runner for an agent that is a coding CLI. Each turn is one process, in one slot. */
#pragma once

#include "runtime/task/task.h"

/* Returns an owned runner. The conversation is the CLI's own; see harness_history.h. */
CvRunner *cv_harness_runner_new(CvTask *task);
