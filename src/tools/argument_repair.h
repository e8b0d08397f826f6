/* Repairs a model's arguments where the intent is clear. Many models quote their numbers, and fill
 * in every optional parameter with an empty value. */
#pragma once

#include "base/json.h"

/* Whether `value` is null, "", or a list of nothing but those. */
bool cv_argument_is_empty(const json_t *value);

/* Whether `value` is empty or 0. */
bool cv_argument_is_filler(const json_t *value);

/* Changes `arguments` in place, at every depth, and only where it does not fit `schema`:
 *   - A string that holds a value of a type that the schema wants becomes that value.
 *   - An optional member that is empty or 0 is removed. */
void cv_arguments_repair(const json_t *schema, json_t *arguments);
