/* opencode's tool calls under covey's names. */
#pragma once

#include "base/json.h"

/* Returns the owned calls (harness/calls.h). `tool` and `input` may be NULL. */
json_t *cv_opencode_calls(const char *tool, const json_t *input);
