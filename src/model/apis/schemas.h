/* Adapts JSON Schemas from team files and tools to what the model APIs accept. */
#pragma once

#include "core/prompt.h"

/* Returns the owned parameters of a tool, as a plain object at the top. They may be frozen. */
json_t *cv_schema_of_tool(const CvToolSpec *spec);

/* Changes `schema` for OpenAI's strict mode: no further properties, and none optional. */
void cv_schema_fit_openai(json_t *schema);

/* Changes `schema` for Anthropic: no further properties, and the keywords that it lacks only in
 * descriptions. Returns false if the API cannot express the schema even so. */
bool cv_schema_fit_anthropic(json_t *schema);
