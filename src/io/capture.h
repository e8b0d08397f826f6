/* Runs a short program to its end, for a worker thread or a command that has no loop. Blocks. */
#pragma once

#include <glib.h>

/* Returns the owned start of its standard output. Fails if it cannot be run, takes over 20 seconds
 * or exits with an error; then the message is its standard error, if it wrote any. */
char *cv_process_capture(const char *const *arguments, const char *directory, GError **error);
