/* Standard input, as a message or as what a message is about. These calls block. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns all of it as owned, valid UTF-8, without the white space at its end. Fails
 * for binary data. */
char *cv_standard_input_read(GError **error);

/* The same for input that no argument names. The text is empty unless it was redirected for this
 * command. A program that starts covey may leave a pipe open and never write to it; that is not
 * waited for. Fails, with nothing read, if the input may be another command's. */
char *cv_standard_input_read_offered(GError **error);

/* Whether something has been written to a pipe that was not waited for. */
bool cv_standard_input_came_late(void);
