/* What OpenAI's two APIs share. */
#pragma once

#include "model/codec.h"

/* Whether `id` is one of OpenAI's reasoning models, on any server. */
bool cv_openai_reasons(const char *id);

/* Whether OpenAI serves `id` better, or only, through the Responses API. */
bool cv_openai_prefers_responses(const char *id);

/* Whether Chat Completions refuses `id` altogether, or with tools at that effort. */
bool cv_openai_needs_responses(const char *id, CvEffort effort);

/* Returns the static name of the nearest effort that the model has, or NULL to send none. */
const char *cv_openai_effort(const CvRequestSettings *settings);

/* Whether the model accepts `temperature` and the other sampling settings. */
bool cv_openai_takes_sampling(const CvRequestSettings *settings);

/* Returns the owned name, description, schema and strictness of `settings->output`. */
json_t *cv_openai_output_format(const CvRequestSettings *settings);

/* Sets `parallel_tool_calls` if it is configured. Only a request with tools may have it. */
void cv_openai_set_parallel(const CvRequestSettings *settings, json_t *body);
