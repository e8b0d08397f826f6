/* The tools with which an agent starts and manages tasks. */
#pragma once

#include "tools/invocation.h"

/* run, wait, list, view, stop, message and merge. */
extern const CvToolsetType cv_toolset_background_agents;

/* The same tools for an external agent, which has no `toolsets` in which to ask for them. */
extern const CvToolsetType cv_toolset_external_agent_tasks;

/* transfer_task, which every agent with sub-agents has. */
extern const CvToolsetType cv_toolset_transfer;

extern const CvTool cv_tool_wait_background_agents;

/* Whether the tool that `invocation` is bound to is one of these. */
bool cv_task_tools_include(const CvInvocation *invocation);

/* The `fork` of CvToolContext. */
void cv_task_tools_fork(CvInvocation *invocation, const char *message);
