/* The `usage` object of OpenAI's two APIs, with what compatible servers add to it. */
#pragma once

#include "model/reply.h"

/* Adds reasoning tokens that were counted apart from the output, and reads the billed cost. Call it
 * after reading the usual counts. `details` is the object with "reasoning_tokens", or NULL. */
void cv_openai_read_usage_extras(const json_t *usage, const json_t *details, CvReply *reply);
