/* What the benchmark's model says, as Chat Completions events in HTTP chunks.
 *
 * The model "lead" starts every worker in one reply, waits for them, and says "done". The model
 * "worker" calls think once, and then streams its text. */
#pragma once

#include "base/json.h"

/* Appends the reply to `request`. Returns true if it is a worker's text, which is left open for
 * cv_replies_append_word and cv_replies_append_end. */
bool cv_replies_append(GString *out, const json_t *request, long workers);

/* One delta, of five characters. */
void cv_replies_append_word(GString *out);

void cv_replies_append_end(GString *out, const char *reason, long tokens);
