/* Holds a task's tool call against the session's rules. */
#pragma once

#include "runtime/task.h"

/* Returns NULL if the call may run. Otherwise puts the denial on the task's receipt and returns the
 * owned explanation for its model. Nobody can be asked, so what would prompt is denied.
 * `forbidden_by` names what has already refused it, as "the toolset's deny_list", or is NULL. */
char *cv_approval_check(CvTask *task, const CvAction *action, const char *forbidden_by);
