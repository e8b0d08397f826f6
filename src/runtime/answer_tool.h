/* `structured_output` with `mode: tool`: the model answers by a call, whose arguments covey checks.
 */
#pragma once

#include "tools/tool.h"

#define CV_ANSWER_TOOL "__structured_output__"

/* A valid call sets the task's `answer`. */
extern const CvToolsetType cv_toolset_answer;

bool cv_answers_by_tool(const CvAgentConfig *agent);

/* Whether the answer tool of an agent that has it would accept `text` as its arguments. */
bool cv_answer_fits(const CvAgentConfig *agent, const char *text);
