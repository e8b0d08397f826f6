/* The keys that an agent's `hooks` may hold. */
#pragma once

#include "config/schema.h"

/* The values of a hook's `type`, NULL-terminated. */
extern const char *const cv_hook_types[];

/* Returns the owned table of `hooks`: an array of CvKey, with a row for each event. */
GArray *cv_hook_set_keys(void);
