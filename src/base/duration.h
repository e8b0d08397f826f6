/* Durations in the notation of team files: 300ms, 1.5s, 1h30m. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Rounds to a millisecond, but never down to 0. Fails on a missing unit, a negative value or more
 * than a year. */
bool cv_duration_parse(const char *text, uint64_t *milliseconds, GError **error);

/* Returns owned whole seconds, as "5s", "1m5s" or "1h0m5s". */
char *cv_duration_format_seconds(uint64_t milliseconds);

/* Also returns owned text, but with tenths below a minute, and milliseconds below a tenth. */
char *cv_duration_format(uint64_t milliseconds);
