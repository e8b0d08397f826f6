/* `handoffs` and `force_handoff`: another agent takes over a task, with its history. */
#pragma once

#include "runtime/task/task.h"

/* The tool `handoff`, which sets the task's `successor`. */
extern const CvToolsetType cv_toolset_handoff;

void cv_handoff_check(const CvAgentConfig *agent, CvDiagnostics *diagnostics);

/* The borrowed name of the agent that takes over after each of this one's answers, or NULL. */
const char *cv_handoff_forced(const CvAgentConfig *agent);

/* Returns an owned array of the borrowed names that its model may choose from. */
GPtrArray *cv_handoff_choices(const CvAgentConfig *agent);

/* Gives the task to `agent`. `kind` is the static word that hooks are told. To or from a harness
 * it must be between turns, and the conversation starts afresh. */
void cv_task_switch_agent(CvTask *task, const CvAgent *agent, const char *kind);
