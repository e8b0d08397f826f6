/* Claude Code's tool calls in covey's terms. Does no I/O. */
#pragma once

#include "policy/policy.h"

/* Returns an owned copy of `input` whose path is absolute, and in a form that Claude Code reads
 * just as covey does. That copy is to be judged, and then handed back as the input to use. */
json_t *cv_claude_pin_input(const char *tool, const json_t *input, const char *directory);

/* Returns the owned calls (calls.h) of such a copy. */
json_t *cv_claude_calls(const char *tool, const json_t *input);

/* Makes the input of an allowed Grep pass over the secret files in its folder. */
void cv_claude_exclude_secrets(json_t *input, const CvPolicy *policy);
