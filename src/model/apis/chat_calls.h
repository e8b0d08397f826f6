/* Puts the pieces of Chat Completions' tool calls together.
 *
 * OpenAI gives each call its own index, and its ID and name once. Servers that imitate the API
 * reuse, omit or change any of the three, and some send arguments more than once. So a call's end
 * is also judged by whether its arguments are a whole JSON object. */
#pragma once

#include "model/reply.h"

typedef struct CvChatCalls CvChatCalls;

/* Returns an owned assembler for one stream. */
CvChatCalls *cv_chat_calls_new(void);

/* Applies an item of a delta's `tool_calls`, whose name and arguments are in `function`. Returns
 * the borrowed call of `reply` that it belongs to, or NULL if the item is empty. */
CvPartialCall *cv_chat_calls_add(CvChatCalls *calls, const json_t *item, const json_t *function,
                                 CvReply *reply);

void cv_chat_calls_free(CvChatCalls *calls);
