/* Prints a command's output outside a running session. These calls block. */
#pragma once

#include <stdio.h>

#include "base/json.h"

/* Prints "covey: error: MESSAGE" on standard error, safe for a terminal. */
void cv_print_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Takes `value`, and prints it on a line of standard output. */
void cv_print_json(json_t *value);

/* Prints outside text, which must be UTF-8. The text loses its control characters, unless `stream`
 * is standard output and is not a terminal. */
void cv_print_text(FILE *stream, const char *text, size_t length);

/* Flushes standard output. Returns 0, or the errno of the first failure that was seen. */
int cv_print_flush(void);
