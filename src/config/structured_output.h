/* Reads an agent's `structured_output` from the team file. */
#pragma once

#include "config/team.h"

#define CV_ANSWER_TOOL "__structured_output__"

bool cv_answers_by_tool(const CvAgentConfig *agent);

/* Returns the owned schema of an agent that has `structured_output`, in any mode. */
json_t *cv_answer_schema(const CvAgentConfig *agent);

/* Reports a schema that answers could not be checked against. */
void cv_answer_schema_check(const CvAgentConfig *agent, CvDiagnostics *diagnostics);
