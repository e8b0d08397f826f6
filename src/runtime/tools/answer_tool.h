/* Implements `structured_output` with `mode: tool`: the model answers by a checked tool call. */
#pragma once

#include "tools/tool.h"

/* A valid call sets the task's `tool_answer`. */
extern const CvToolsetType cv_toolset_answer;
