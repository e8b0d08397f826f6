/* The keys of an agent that limit how much of its history its model is shown. */
#pragma once

#include "config/node.h"
#include "core/message.h"

/* Applies `num_history_items` and `max_old_tool_call_tokens`, drops the images that no longer fit
 * in a request, and leaves `history` as it is. Returns an owned reference to the history to send,
 * which may be `history` itself. The user's messages and the last reply with its results keep their
 * text. */
GPtrArray *cv_history_limit(GPtrArray *history, const CvNode *agent);

/* The bytes that one tool's result may take, by `max_tool_result_tokens`. */
size_t cv_history_result_limit(const CvNode *agent);
