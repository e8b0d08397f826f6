/* Environment variables inside values of a team file. */
#pragma once

#include "config/node.h"

/* Returns owned text with ${env.NAME}, ${NAME} and $NAME replaced. Values are not expanded again.
 * An unset or empty variable is reported at `position`, or just left out if `diagnostics` is
 * NULL. */
char *cv_expand(const char *text, CvPosition position, CvDiagnostics *diagnostics);

/* Returns owned text with each ${…} replaced by its value: see config/expression.h. An unset
 * variable is empty. What cannot be evaluated, such as ${name}, stays as it is. */
char *cv_expand_template(const char *text);

/* Like cv_expand_template, but for a command, whose `arguments` are an array of strings. */
char *cv_expand_command(const char *text, json_t *arguments);

/* Warns of each ${…} that was plainly meant to be evaluated, but that covey cannot evaluate. */
void cv_check_template(const char *text, CvPosition position, CvDiagnostics *diagnostics);

/* Like cv_check_template, but for a command, in which `args` has a value too. */
void cv_check_command(const char *text, CvPosition position, CvDiagnostics *diagnostics);
