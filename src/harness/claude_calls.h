/* Claude Code's tool calls in covey's terms. Does no I/O. */
#pragma once

#include "base/json.h"

/* Returns an owned copy of `input` whose path is absolute, and in a form that Claude Code reads
 * just as covey does. That copy is to be judged, and then handed back as the input to use. */
json_t *cv_claude_pin_input(const char *tool, const json_t *input, const char *directory);

/* Returns the owned calls (calls.h) of such a copy. */
json_t *cv_claude_calls(const char *tool, const json_t *input);
