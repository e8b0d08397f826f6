/* Operations on the values of an expression. JSON null is JavaScript's undefined and reads as empty
 * text. A NULL pointer is a value that could not be computed: every function propagates it. */
#pragma once

#include "base/json.h"

/* Returns owned text. The items of an array are joined by spaces. */
char *cv_value_text(const json_t *value);

bool cv_value_is_true(const json_t *value);

/* The rest return an owned value, or NULL. */
json_t *cv_value_member(const json_t *value, const json_t *key);
json_t *cv_value_call_method(const json_t *value, const char *name, const json_t *arguments);

/* `symbol` is a binary operator: one of `||`, `&&`, `??`, `+` and the comparisons. */
json_t *cv_value_combine(json_t *left, const char *symbol, json_t *right);
