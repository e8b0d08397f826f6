/* Single values as text, written alike by the printers and the terminal UI. */
#pragma once

#include "core/result.h"
#include "view/look.h"

/* Static, and one column wide. */
const char *cv_spinner_frame(uint64_t tick);

/* Returns an owned "12,804". `count` is not negative. */
char *cv_format_count(int64_t count);

/* The same for one of the counts of `usage`, with "~" first if those are an estimate. */
char *cv_format_tokens(int64_t count, const CvUsage *usage);

/* Returns an owned time in UTC, as RFC 3339 writes it, or "" for one that is out of range. */
char *cv_format_timestamp(int64_t time_us);

/* Returns an owned copy of `text`, as one printable line that takes at most `columns`. */
char *cv_fit_width(const char *text, size_t columns);

/* `name` is that of a CvStatus, or another word for a state, such as "interrupted". */
CvStyle cv_status_name_style(const char *name);

/* Returns an owned, printable line, such as "shell make test". */
char *cv_format_denied_call(const CvDenial *denial);

/* Returns the same, and then what forbade the call or what would permit it. That part may hold
 * anything. */
char *cv_format_denial(const CvDenial *denial);
