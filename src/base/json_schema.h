/* Checks a value against the common keywords of JSON Schema: type, enum, const, required,
 * properties, additionalProperties, items, anyOf and the bounds of numbers and lists. */
#pragma once

#include "base/json.h"

/* Fails with the path of the first mismatch. Other keywords are passed over. */
bool cv_json_schema_check(const json_t *schema, const json_t *value, GError **error);
