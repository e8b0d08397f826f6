/* Changing bytes at random nearly always breaks JSON, and so tests only the JSON parser. Half the
 * time, this puts an odd value in the place of a member's whole value instead. */
#include <string.h>

#include "base/json.h"

/* Weak, as only libFuzzer has it, and only libFuzzer calls the mutator. */
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t capacity) __attribute__((weak));
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t capacity, unsigned seed);

static const char *const odd_values[] = {
    "null",
    "true",
    "0",
    "-1",
    "2147483647",
    "9223372036854775807",
    "-9223372036854775808",
    "1e308",
    "-1e308",
    "{}",
    "[{}]",
    "[null]",
    "[]",
    "\"\"",
    "\"a\\u0000\\u001b[2J\\r\\n\\u202e\"",
};

/* The length of the JSON value that starts at `start`, or 0. */
static size_t value_length(const char *start, const char *end)
{
    json_error_t place;
    g_autoptr(json_t) value =
        json_loadb(start, (size_t)(end - start),
                   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &place);

    return value ? (size_t)place.position : 0;
}

/* The seed's lowest bit chooses the kind of change, and its higher bits the value and the place. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t capacity, unsigned seed)
{
    char *text = (char *)bytes;
    const char *odd = odd_values[seed / 2 % G_N_ELEMENTS(odd_values)];
    size_t from = length > 0 ? seed / 32 % length : 0;
    char *key_end = seed % 2 ? memmem(text + from, length - from, "\":", 2) : NULL;
    char *value = key_end ? key_end + 2 : NULL;
    size_t old_length = value ? value_length(value, text + length) : 0;
    size_t new_length = strlen(odd);

    if (old_length == 0 || length - old_length + new_length > capacity)
        return LLVMFuzzerMutate(bytes, length, capacity);
    memmove(value + new_length, value + old_length, (size_t)(text + length - value) - old_length);
    memcpy(value, odd, new_length); /* NOLINT(bugprone-not-null-terminated-result): a splice */
    return length - old_length + new_length;
}
