/* Formats single values as text, alike for the printers and the terminal UI. */
#pragma once

#include "core/result.h"
#include "view/look.h"

/* Returns a static text that is one column wide. */
const char *cv_spinner_frame(uint64_t tick);

/* Returns an owned "12,804". `count` is not negative. */
char *cv_format_count(int64_t count);

/* Formats one of the counts of `usage` likewise, with "~" first if they are an estimate. */
char *cv_format_tokens(int64_t count, const CvUsage *usage);

/* Returns an owned RFC 3339 time in UTC, or "" for a time that is out of range. */
char *cv_format_timestamp(int64_t time_us);

/* Returns an owned copy of `text`, as one printable line that takes at most `columns`. */
char *cv_fit_width(const char *text, size_t columns);

/* `name` is that of a CvStatus, or another word for a state, such as "interrupted". */
CvStyle cv_status_name_style(const char *name);

/* Returns an owned, printable line, such as "shell make test". */
char *cv_format_denied_call(const CvDenial *denial);

/* Returns the same text, followed by what forbade the call or what would permit it. That second
 * part may not be printable. */
char *cv_format_denial(const CvDenial *denial);
