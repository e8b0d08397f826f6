/* What a command prints outside a running session. These calls block. */
#pragma once

#include <stdio.h>

#include "base/json.h"

/* Prints "covey: error: MESSAGE" on standard error, safe for a terminal. */
void cv_print_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Takes `value`, and prints it on a line of standard output. */
void cv_print_json(json_t *value);

/* Prints outside text, which must be UTF-8. It stays as it is only on a standard output that is no
 * terminal; elsewhere it loses its control characters. */
void cv_print_text(FILE *stream, const char *text, size_t length);

/* Flushes standard output. Returns 0, or the errno with which it was first seen to have failed. */
int cv_print_flush(void);
