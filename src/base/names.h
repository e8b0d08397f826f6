/* A list of known names, as an array of strings: whether one is in it, and which one someone
 * probably meant. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether one of `names` is exactly `name`. */
bool cv_names_contain(const GPtrArray *names, const char *name);

/* Returns the borrowed one that `wrong` looks like a misspelling of, or NULL. */
const char *cv_names_nearest(const GPtrArray *names, const char *wrong);

/* Returns an owned "a, b, c". */
char *cv_names_join(const GPtrArray *names);

/* Returns the owned end of a message about `wrong`: "; did you mean 'x'?" if a name is close,
 * else "; expected one of: a, b", or "" if there are no names or too many to list. */
char *cv_names_hint(const GPtrArray *names, const char *wrong);
