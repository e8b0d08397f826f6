#include "base/json.h"

#include <string.h>

#include "base/error.h"

enum {
    ESCAPE_BYTES = sizeof "\\u0000" - 1
};

/* What to do with the values that jansson cannot hold: see cv_json_parse_lossy. */
typedef enum {
    REPAIR_EXACT,
    REPAIR_LOSSY,
} Repair;

static const size_t parse_flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;

/* Whether `at` is a \u escape of a surrogate whose second digit is one of `second_digits`. */
static bool is_surrogate(const char *at, const char *second_digits)
{
    return strnlen(at, ESCAPE_BYTES) == ESCAPE_BYTES && at[0] == '\\' && at[1] == 'u' &&
           g_ascii_tolower(at[2]) == 'd' && strchr(second_digits, g_ascii_tolower(at[3])) &&
           g_ascii_isxdigit(at[4]) && g_ascii_isxdigit(at[5]);
}

/* Turns the escapes that jansson refuses into \ufffd, which has the same length. */
static void replace_escapes(char *text, Repair repair)
{
    for (char *at = strchr(text, '\\'); at && at[1]; at = strchr(at + 2, '\\')) {
        if (is_surrogate(at, "89ab") && is_surrogate(at + ESCAPE_BYTES, "cdef"))
            at += ESCAPE_BYTES;
        else if (is_surrogate(at, "89abcdef") ||
                 (repair == REPAIR_LOSSY && strncmp(at, "\\u0000", ESCAPE_BYTES) == 0))
            memcpy(at + 2, (const char[]){'f', 'f', 'f', 'd'}, 4);
    }
}

static json_t *parse_repaired(const char *text, size_t length, Repair repair, GError **error)
{
    g_autofree char *repaired = g_utf8_make_valid(text, (gssize)length);
    size_t flags = parse_flags | (repair == REPAIR_LOSSY ? JSON_DECODE_INT_AS_REAL : 0);
    json_error_t problem;

    replace_escapes(repaired, repair);

    json_t *value = json_loads(repaired, flags, &problem);

    if (!value) {
        g_autofree char *reason = g_utf8_make_valid(problem.text, -1);

        cv_fail(error, "%s (at byte %d)", reason, problem.position);
    }
    return value;
}

json_t *cv_json_parse(const char *text, size_t length, GError **error)
{
    json_t *value = json_loadb(text, length, parse_flags, NULL);

    return value ? value : parse_repaired(text, length, REPAIR_EXACT, error);
}

json_t *cv_json_parse_lossy(const char *text, size_t length, GError **error)
{
    json_t *value = cv_json_parse(text, length, NULL);

    return value ? value : parse_repaired(text, length, REPAIR_LOSSY, error);
}

json_t *cv_json_object_or_empty(const char *text)
{
    g_autoptr(json_t) value = cv_json_parse(text, strlen(text), NULL);

    return json_is_object(value) ? g_steal_pointer(&value) : json_object();
}

char *cv_json_dump(const json_t *value)
{
    GString *out = g_string_new(NULL);

    cv_json_append(out, value);
    return g_string_free(out, FALSE);
}

/* Each text of a history is checked for each request, and this is several times as fast as
 * jansson's check of UTF-8. */
static bool is_ascii(const char *text, size_t length)
{
    const uint64_t top_bits = UINT64_C(0x8080808080808080);
    uint64_t seen = 0;
    size_t at = 0;

    for (uint64_t word = 0; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        seen |= word;
    }
    for (; at < length; at++)
        seen |= (guchar)text[at];
    return (seen & top_bits) == 0;
}

json_t *cv_json_text(const char *text)
{
    if (!text)
        return json_null();

    size_t length = strlen(text);
    json_t *value = is_ascii(text, length) ? json_stringn_nocheck(text, length) : json_string(text);

    if (value)
        return value;

    g_autofree char *repaired = g_utf8_make_valid(text, -1);

    return json_string(repaired);
}

json_t *cv_json_texts(const GPtrArray *texts)
{
    json_t *array = json_array();

    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, cv_json_text(texts->pdata[i]));
    return array;
}

bool cv_json_is_texts(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_is_string(json_array_get(list, i)))
            return false;
    }
    return json_is_array(list);
}

void cv_json_set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, cv_json_text(text));
}

const char *cv_json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Far above any real count, and low enough that sums and unit changes cannot overflow. */
static const double largest = 1e12;

int64_t cv_json_get_integer(const json_t *object, const char *key, int64_t fallback)
{
    const json_t *member = json_object_get(object, key);

    if (!json_is_number(member))
        return fallback;
    return (int64_t)CLAMP(json_number_value(member), -largest, largest);
}

int64_t cv_json_get_count(const json_t *object, const char *key)
{
    return (int64_t)cv_json_get_amount(object, key);
}

double cv_json_get_amount(const json_t *object, const char *key)
{
    return CLAMP(json_number_value(json_object_get(object, key)), 0, largest);
}

bool cv_json_has_nul(const json_t *value)
{
    return json_is_string(value) && strlen(json_string_value(value)) != json_string_length(value);
}

bool cv_json_text_is(const json_t *object, const char *key, const char *expected)
{
    return g_strcmp0(cv_json_get_text(object, key), expected) == 0;
}

bool cv_json_lists(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (g_strcmp0(json_string_value(json_array_get(list, i)), text) == 0)
            return true;
    }
    return false;
}

void cv_json_append_content(GString *out, const json_t *value)
{
    if (json_is_string(value))
        g_string_append_len(out, json_string_value(value), (gssize)json_string_length(value));
}
