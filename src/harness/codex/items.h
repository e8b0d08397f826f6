/* Codex's items, which are the steps of a turn, in covey's terms. Does no I/O. */
#pragma once

#include "base/json.h"

/* Returns the owned calls of an item or of a request to run a command, or NULL if it has none. */
json_t *cv_codex_calls(const json_t *item);
