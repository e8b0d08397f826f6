/* Checks values against JSON Schema: draft 2020-12, and the forms of draft 7 that it replaced. */
#pragma once

#include "base/json.h"

/* Fails with the path of the first mismatch, or if the check would take too long. Whatever
 * cv_json_schema_validate would refuse in `schema` is passed over, or makes every value fail. */
bool cv_json_schema_check(const json_t *schema, const json_t *value, GError **error);

/* Fails with the place of the first keyword that is malformed, unknown or cannot be checked. */
bool cv_json_schema_validate(const json_t *schema, GError **error);

/* The same as cv_json_schema_check for `part`, whose references lead into `root`. */
bool cv_json_schema_check_part(const json_t *root, const json_t *part, const json_t *value,
                               GError **error);

/* The borrowed part of `root` that a `$ref` such as "#/$defs/item" names, or NULL. */
const json_t *cv_json_schema_resolve(const json_t *root, const char *reference);

/* Returns the owned expression for a `pattern`, or fails. */
GRegex *cv_json_schema_compile_pattern(const char *pattern, GError **error);
