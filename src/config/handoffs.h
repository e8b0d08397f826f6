/* Reads an agent's `handoffs` and `force_handoff` from the team file. */
#pragma once

#include "config/team.h"

/* Reports targets that cannot take over, and forced handoffs that would never end. */
void cv_handoff_check(const CvAgentConfig *agent, CvDiagnostics *diagnostics);

/* Returns the borrowed name of the agent that takes over after each answer of `agent`, or NULL. */
const char *cv_handoff_forced(const CvAgentConfig *agent);

/* Returns an owned array of the borrowed names that the agent's model may choose from. */
GPtrArray *cv_handoff_choices(const CvAgentConfig *agent);
