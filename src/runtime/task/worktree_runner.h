/* Holds each turn of a task back until its worktree is ready. */
#pragma once

#include "runtime/task/task.h"

/* Takes `inner`, and returns it unchanged for a task that has no worktree. */
CvRunner *cv_worktree_runner_new(CvTask *task, CvRunner *inner);
