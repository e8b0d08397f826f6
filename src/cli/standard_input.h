/* Standard input, as a message or as what a message is about. These calls block. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns all of it as owned, valid UTF-8, without the white space at its end. */
char *cv_standard_input_read(GError **error);

/* Whether it was redirected for this command, and so should be read although no argument names it.
 * A program that starts covey may leave a pipe open and never write to it; that is not waited for.
 */
bool cv_standard_input_is_offered(void);
