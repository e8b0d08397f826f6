#include "config/expression_values.h"

#include <string.h>

static json_t *take_text(char *text)
{
    g_autofree char *owned = text;

    return cv_json_text(owned);
}

static char *join(const json_t *array, const char *separator)
{
    GString *out = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(array); i++) {
        g_autofree char *item = cv_value_text(json_array_get(array, i));

        g_string_append_printf(out, "%s%s", i > 0 ? separator : "", item);
    }
    return g_string_free(out, FALSE);
}

char *cv_value_text(const json_t *value)
{
    if (!value || json_is_null(value))
        return g_strdup("");
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    return json_is_array(value) ? join(value, " ") : cv_json_dump(value);
}

bool cv_value_is_true(const json_t *value)
{
    if (json_is_string(value))
        return json_string_length(value) > 0;
    if (json_is_number(value))
        return json_number_value(value) != 0;
    return value && !json_is_null(value) && !json_is_false(value);
}

json_t *cv_value_member(const json_t *value, const json_t *key)
{
    g_autofree char *text = json_is_object(value) ? NULL : cv_value_text(value);
    g_autofree char *name = cv_value_text(key);
    json_t *member = NULL;

    if (!value || !key)
        return NULL;
    if (json_is_object(value))
        member = json_object_get(value, name);
    else if (json_is_array(value) && json_is_integer(key))
        member = json_array_get(value, (size_t)json_integer_value(key));
    else if (strcmp(name, "length") == 0)
        return json_integer(json_is_array(value) ? (json_int_t)json_array_size(value)
                                                 : g_utf8_strlen(text, -1));
    else
        return NULL;
    return member ? json_incref(member) : json_null();
}

/* A negative bound counts from the end. */
static size_t slice_bound(const json_t *bound, size_t length, size_t fallback)
{
    json_int_t index = json_integer_value(bound);

    if (!json_is_integer(bound))
        return fallback;
    return (size_t)CLAMP(index < 0 ? index + (json_int_t)length : index, 0, (json_int_t)length);
}

static json_t *call_array_method(const json_t *array, const char *name, const json_t *arguments)
{
    const json_t *first = json_array_get(arguments, 0);
    g_autofree char *separator = first ? cv_value_text(first) : g_strdup(",");
    size_t length = json_array_size(array);
    size_t end = slice_bound(json_array_get(arguments, 1), length, length);

    if (strcmp(name, "join") == 0)
        return take_text(join(array, separator));
    if (strcmp(name, "slice") != 0)
        return NULL;

    json_t *part = json_array();

    for (size_t i = slice_bound(first, length, 0); i < end; i++)
        json_array_append(part, json_array_get(array, i));
    return part;
}

json_t *cv_value_call_method(const json_t *value, const char *name, const json_t *arguments)
{
    if (!value || !arguments || json_is_object(value))
        return NULL;
    if (json_is_array(value))
        return call_array_method(value, name, arguments);

    g_autofree char *text = cv_value_text(value);
    g_autofree char *first = cv_value_text(json_array_get(arguments, 0));

    if (strcmp(name, "trim") == 0)
        return cv_json_text(g_strstrip(text));
    if (strcmp(name, "toUpperCase") == 0)
        return take_text(g_utf8_strup(text, -1));
    if (strcmp(name, "toLowerCase") == 0)
        return take_text(g_utf8_strdown(text, -1));
    if (strcmp(name, "includes") == 0)
        return json_boolean(strstr(text, first));
    if (strcmp(name, "startsWith") == 0)
        return json_boolean(g_str_has_prefix(text, first));
    return strcmp(name, "endsWith") == 0 ? json_boolean(g_str_has_suffix(text, first)) : NULL;
}

static json_t *add(const json_t *left, const json_t *right)
{
    g_autofree char *first = cv_value_text(left);
    g_autofree char *second = cv_value_text(right);
    json_int_t sum = 0;

    if (!json_is_integer(left) || !json_is_integer(right))
        return take_text(g_strconcat(first, second, NULL));
    if (__builtin_add_overflow(json_integer_value(left), json_integer_value(right), &sum))
        return NULL;
    return json_integer(sum);
}

/* Equality compares the values as text, and ordering compares them as numbers. */
static json_t *compare(const json_t *left, const char *symbol, const json_t *right)
{
    g_autofree char *first = cv_value_text(left);
    g_autofree char *second = cv_value_text(right);
    double difference = g_ascii_strtod(first, NULL) - g_ascii_strtod(second, NULL);

    if (symbol[0] == '=' || symbol[0] == '!')
        return json_boolean((strcmp(first, second) == 0) == (symbol[0] == '='));
    if (difference == 0)
        return json_boolean(symbol[1] == '=');
    return json_boolean((difference < 0) == (symbol[0] == '<'));
}

json_t *cv_value_combine(json_t *left, const char *symbol, json_t *right)
{
    if (!left)
        return NULL;
    if (strcmp(symbol, "||") == 0)
        return json_incref(cv_value_is_true(left) ? left : right);
    if (strcmp(symbol, "&&") == 0)
        return json_incref(cv_value_is_true(left) ? right : left);
    if (strcmp(symbol, "??") == 0)
        return json_incref(json_is_null(left) ? right : left);
    if (!right)
        return NULL;
    return symbol[0] == '+' ? add(left, right) : compare(left, symbol, right);
}
