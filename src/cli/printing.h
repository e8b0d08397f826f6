/* What a command prints outside a running session. These calls block. */
#pragma once

#include <stdio.h>

#include "base/json.h"

/* Prints "covey: error: MESSAGE" on standard error, safe for a terminal. */
void cv_print_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Takes `value`, and prints it on a line of standard output. */
void cv_print_json(json_t *value);

/* Prints outside text: as it is, unless `stream` is a terminal, which it must not drive. */
void cv_print_text(FILE *stream, const char *text, size_t length);

/* Returns the exit code of a command that has ended, after printing its `error` or that standard
 * output could not be written. */
int cv_conclude(int exit_code, const GError *error);
