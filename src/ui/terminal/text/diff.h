/* Compares two texts line by line. */
#pragma once

#include <glib.h>

/* Appends every line of both: after '-' if only `before` has it, '+' if only `after` has, and ' '
 * if both have. Texts too long to compare are shown as replaced whole. */
void cv_diff_append(GString *out, const char *before, const char *after);
