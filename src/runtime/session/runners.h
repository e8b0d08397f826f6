/* Chooses the runner for a task. */
#pragma once

#include "runtime/task/task.h"

/* Returns an owned runner, with the task's worktree and start hooks around it. */
CvRunner *cv_runner_new(CvTask *task);
