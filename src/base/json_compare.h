/* Compares JSON values by meaning: 1 is the same as 1.0, and the order of members is ignored. */
#pragma once

#include "base/json.h"

bool cv_json_is_same(const json_t *value, const json_t *other);

/* Values that are the same have the same digest. It does not resist an attacker. */
uint64_t cv_json_digest(const json_t *value);

/* Compares two numbers in the manner of strcmp. Integers are compared exactly. */
int cv_json_compare_numbers(const json_t *number, const json_t *other);
