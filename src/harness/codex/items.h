/* Codex's items, which are the steps of a turn, in covey's terms. Does no I/O. */
#pragma once

#include "harness/connection.h"

/* Returns the owned calls of an item or of a request to run a command, or NULL if it has none. */
json_t *cv_codex_calls(const json_t *item);

/* Applies a line in the format of `codex exec --json`, which has the same items but never asks.
 * covey does not start Codex that way, but can replay its recordings. */
void cv_codex_decode_exec(const json_t *event, const char *model, CvHarnessConnection *connection);
