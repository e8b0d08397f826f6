/* Key tables as JSON Schema (draft 7), for editors. It accepts what cv_schema_check accepts. */
#pragma once

#include "config/schema.h"

/* Returns the owned schema of `shape`, which may be NULL. Each table becomes a member of
 * `definitions`, called `name` or after the key that leads to it, and is referred to. */
json_t *cv_editor_schema(const CvShape *shape, const char *name, json_t *definitions);

/* Returns an owned reference to a member of the definitions. */
json_t *cv_editor_schema_reference(const char *name);
