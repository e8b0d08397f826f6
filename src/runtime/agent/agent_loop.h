/* The runner for an agent that is a model with tools: request, tool calls, request again. */
#pragma once

#include "runtime/task/task.h"

/* Returns an owned runner with an empty history. */
CvRunner *cv_agent_loop_new(CvTask *task);
