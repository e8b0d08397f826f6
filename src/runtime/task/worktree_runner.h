/* Holds each turn of a task back until its worktree is ready. */
#pragma once

#include "runtime/task/task.h"

/* Takes `inner`, and returns just that for a task that works in no worktree. */
CvRunner *cv_worktree_runner_new(CvTask *task, CvRunner *inner);
