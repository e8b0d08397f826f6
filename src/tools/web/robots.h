/* robots.txt, as RFC 9309 has it. */
#pragma once

#include <stdbool.h>

/* Whether the file `text` lets covey fetch `target`, a percent-encoded path and query. */
bool cv_robots_allow(const char *text, const char *target);
