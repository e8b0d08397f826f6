/* `handoffs` and `force_handoff`: another agent takes over a task, with its history. */
#pragma once

#include "runtime/task/task.h"

/* The tool `handoff`, which sets the task's `successor`. */
extern const CvToolsetType cv_toolset_handoff;

/* Gives the task to `agent`. `kind` is the static word that hooks are told. A switch to or from a
 * harness must be between turns, and the conversation starts afresh. */
void cv_task_switch_agent(CvTask *task, const CvAgent *agent, const char *kind);
