/* The half of each codec that reads a stream. */
#pragma once

#include "model/codec.h"

/* Keeps an object with any of these: the reasoning's text, as reasoning_content, reasoning, or
 * thinking with its signature; reasoning_details; and extra_content, with an item for each call. */
extern const CvStreamReader cv_reader_openai_chat;

/* Keeps the output items in order. A call has no ID, name or arguments: the message has those. */
extern const CvStreamReader cv_reader_openai_responses;

/* Keeps the blocks in order, with a null for each call. */
extern const CvStreamReader cv_reader_anthropic;

/* Keeps the parts in order. A functionCall has at most its ID. */
extern const CvStreamReader cv_reader_gemini;
