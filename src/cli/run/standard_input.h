/* Reads standard input, as a message or as an attachment. These calls block. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns all of the input as owned, valid UTF-8, without the white space at its end. Fails for
 * binary data. */
char *cv_standard_input_read(GError **error);

/* Does the same for input that no argument names. The text is empty unless the input was redirected
 * for this command. This does not wait for a pipe that covey's parent may leave open and never
 * write to. Fails, with nothing read, if the input may be another command's. */
char *cv_standard_input_read_offered(GError **error);

/* Returns whether something has been written to a pipe that was not waited for. */
bool cv_standard_input_came_late(void);
