/* `structured_output` with `mode: tool`: the model answers by a call, whose arguments covey checks.
 */
#pragma once

#include "tools/tool.h"

#define CV_ANSWER_TOOL "__structured_output__"

/* A valid call sets the task's `tool_answer`. */
extern const CvToolsetType cv_toolset_answer;

bool cv_answers_by_tool(const CvAgentConfig *agent);

/* Reports a schema that answers could not be checked against. */
void cv_answer_schema_check(const CvAgentConfig *agent, CvDiagnostics *diagnostics);

/* Returns the owned schema of an agent that has `structured_output`, in any mode. */
json_t *cv_answer_schema(const CvAgentConfig *agent);
