#include "base/json_compare.h"

#include <string.h>

static long double exact_value(const json_t *number)
{
    return json_is_integer(number) ? (long double)json_integer_value(number)
                                   : (long double)json_real_value(number);
}

int cv_json_compare_numbers(const json_t *number, const json_t *other)
{
    return (exact_value(number) > exact_value(other)) - (exact_value(number) < exact_value(other));
}

bool cv_json_is_same(const json_t *value, const json_t *other)
{
    const char *key = NULL;
    json_t *member = NULL;

    if (json_is_number(value) && json_is_number(other))
        return cv_json_compare_numbers(value, other) == 0;
    if (!value || !other || json_typeof(value) != json_typeof(other))
        return false;
    if (!json_is_array(value) && !json_is_object(value))
        return json_equal(value, other);
    if (json_array_size(value) != json_array_size(other) ||
        json_object_size(value) != json_object_size(other))
        return false;
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!cv_json_is_same(json_array_get(value, i), json_array_get(other, i)))
            return false;
    }
    json_object_foreach ((json_t *)value, key, member) {
        if (!cv_json_is_same(member, json_object_get(other, key)))
            return false;
    }
    return true;
}

/* FNV-1a. */
static uint64_t mix(uint64_t digest, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        digest = (digest ^ ((const guchar *)bytes)[i]) * UINT64_C(0x100000001b3);
    return digest;
}

uint64_t cv_json_digest(const json_t *value)
{
    json_type type = json_is_number(value) ? JSON_REAL : json_typeof(value);
    long double exact = exact_value(value);
    /* The second part tells large integers apart. Adding zero turns -0 into 0. */
    double number[] = {(double)exact + 0.0, (double)(exact - (double)exact) + 0.0};
    uint64_t digest = mix(UINT64_C(0xcbf29ce484222325), &type, sizeof type);
    const char *key = NULL;
    json_t *member = NULL;

    digest = mix(digest, number, sizeof number);
    digest = mix(digest, json_string_value(value), json_string_length(value));
    for (size_t i = 0; i < json_array_size(value); i++) {
        uint64_t item = cv_json_digest(json_array_get(value, i));

        digest = mix(digest, &item, sizeof item);
    }
    /* The members are summed, so that their order makes no difference. */
    json_object_foreach ((json_t *)value, key, member)
        digest += mix(cv_json_digest(member), key, strlen(key) + 1);
    return digest;
}
