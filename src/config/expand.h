/* Environment variables inside values of a team file. */
#pragma once

#include "config/node.h"

/* Returns owned text with ${env.NAME}, ${NAME} and $NAME replaced. Values are not expanded again.
 * An unset or empty variable is reported at `position`, or just left out if `diagnostics` is
 * NULL. */
char *cv_expand(const char *text, CvPosition position, CvDiagnostics *diagnostics);

/* Returns owned text with only the template form, ${env.NAME}, replaced. Unset is empty. */
char *cv_expand_template(const char *text);
