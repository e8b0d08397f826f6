/* An agent's `num_history_items` and `max_old_tool_call_tokens`. They shorten what a request shows,
 * and leave the history as it is. */
#pragma once

#include "config/node.h"
#include "core/message.h"

/* Returns an owned reference to the history to send, which may be `history` itself. The user's
 * messages and the last reply with its results are always whole. */
GPtrArray *cv_history_limit(GPtrArray *history, const CvNode *agent);
