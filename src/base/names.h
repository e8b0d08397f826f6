/* Looks up a name in an array of known names, and suggests the one that was probably meant. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool cv_names_contain(const GPtrArray *names, const char *name);

/* Returns the borrowed name that `wrong` looks like a misspelling of, or NULL. */
const char *cv_names_nearest(const GPtrArray *names, const char *wrong);

/* Returns an owned "a, b, c". */
char *cv_names_join(const GPtrArray *names);

/* Returns the owned end of a message about `wrong`: "; did you mean 'x'?" if a name is close,
 * else "; expected one of: a, b", or "" if there are no names or too many to list. */
char *cv_names_hint(const GPtrArray *names, const char *wrong);
