/* The `usage` object of OpenAI's two APIs, with what compatible servers add to it. */
#pragma once

#include "model/reply.h"

/* After the usual counts have been read: adds reasoning that was counted apart from the output, and
 * reads a bill. `details` is the object that has "reasoning_tokens", or NULL. */
void cv_openai_read_usage_extras(const json_t *usage, const json_t *details, CvReply *reply);
