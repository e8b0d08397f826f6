/* What a front end needs to know of a team, as the details of CV_EVENT_OVERVIEW:
 *
 *   root, directory  the agent that has the root's conversation, and where tools run
 *   safety           a mode, or "default"
 *   rules            {allow, ask, deny}: lists of texts, the user's grants included
 *   limits           {max_cost, max_tokens, max_time_ms} of the session; 0 for none
 *   models           the names that the file defines
 *   agents           those that the root can reach, in the file's order:
 *                    {name, description, welcome_message, model, is_harness, context_limit,
 *                     sub_agents, handoffs, commands: [{name, description}] with its skills,
 *                     toolsets: [{title, state, problem, tools}]}
 *
 * A toolset's state is idle, starting, ready, restarting or failed, and `tools` is a count. The
 * strings may hold any text. */
#pragma once

#include "runtime/task/task.h"

/* Records an overview, unless nothing has changed since the last one. */
void cv_overview_refresh(CvTree *tree);
