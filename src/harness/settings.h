/* A repository's own settings for a CLI, which may name commands for it to run unasked. */
#pragma once

#include "base/json.h"

/* Returns the owned settings at `path`, which are empty if there are none; or NULL if they cannot
 * be read as JSON. Blocks. */
json_t *cv_settings_read(const char *path);

/* Looks at the JSON file `name` under `directory` and under each directory above it, but not at the
 * user's own in their home. Returns an owned "'KEY' in PATH" for the first top-level key that is
 * not among the NULL-terminated `harmless` ones, or NULL. A file that is not JSON is a risk too.
 * Blocks. */
char *cv_settings_find_risk(const char *directory, const char *name, const char *const *harmless);
