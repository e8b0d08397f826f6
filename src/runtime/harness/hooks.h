/* Finds which of a harness task's hooks can be enforced on its CLI. */
#pragma once

#include "runtime/task/task.h"

/* A borrowed hook that must see the task's calls before they run, or NULL. */
const CvHook *cv_harness_find_guard(const CvTask *task);

/* Fails if a hook binds the task and its CLI would get around it. */
bool cv_harness_check_hooks(const CvTask *task, GError **error);
