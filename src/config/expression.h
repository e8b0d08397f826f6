/* The part of JavaScript that team files use between "${" and "}": literals, `env`, `args`, members
 * and a few methods, `!`, `+`, comparisons, `&&`, `||`, `??` and `?:`. It runs nothing. */
#pragma once

#include "base/json.h"

/* Evaluates the expression at the start of `source`, which a "}" must follow, and sets `end` past
 * that. Returns its owned text. For anything but the above it returns NULL, and leaves `end` alone.
 * `arguments` is NULL, or the array of a command; only then may the expression name tools. */
char *cv_expression_evaluate(const char *source, json_t *arguments, const char **end);

/* Returns the owned words that stand for a tool's result in a command. The model makes the call, so
 * that the rules judge it like any other. */
char *cv_expression_ask_for_call(const char *tool, const char *arguments);
