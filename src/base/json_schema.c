#include "base/json_schema.h"

#include <math.h>
#include <string.h>

#include "base/error.h"

static bool check(const json_t *schema, const json_t *value, const char *path, GError **error);

static bool has_type(const json_t *value, const json_t *type)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "object",  [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "number", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",  [JSON_NULL] = "null",
    };
    const char *name = json_string_value(type);

    for (size_t i = 0; i < json_array_size(type); i++) {
        if (has_type(value, json_array_get(type, i)))
            return true;
    }
    if (g_strcmp0(name, "integer") == 0)
        return json_is_number(value) && floor(json_number_value(value)) == json_number_value(value);
    return g_strcmp0(name, names[json_typeof(value)]) == 0;
}

static bool equals(const json_t *value, const json_t *other)
{
    if (json_is_number(value) && json_is_number(other))
        return json_number_value(value) == json_number_value(other);
    return json_equal(value, other);
}

static bool is_one_of(const json_t *value, const json_t *choices)
{
    for (size_t i = 0; i < json_array_size(choices); i++) {
        if (equals(value, json_array_get(choices, i)))
            return true;
    }
    return false;
}

static bool fits_any(const json_t *value, const json_t *schemas)
{
    for (size_t i = 0; i < json_array_size(schemas); i++) {
        if (check(json_array_get(schemas, i), value, "", NULL))
            return true;
    }
    return false;
}

static bool is_at_least(const json_t *value, const json_t *bound)
{
    return !json_is_number(value) || json_number_value(value) >= json_number_value(bound);
}

static bool is_at_most(const json_t *value, const json_t *bound)
{
    return !json_is_number(value) || json_number_value(value) <= json_number_value(bound);
}

static bool has_enough_items(const json_t *value, const json_t *bound)
{
    return !json_is_array(value) || (double)json_array_size(value) >= json_number_value(bound);
}

static bool has_few_enough_items(const json_t *value, const json_t *bound)
{
    return !json_is_array(value) || (double)json_array_size(value) <= json_number_value(bound);
}

static const struct {
    const char *name;
    bool (*holds)(const json_t *value, const json_t *argument);
} keywords[] = {
    {"type", has_type},
    {"enum", is_one_of},
    {"const", equals},
    {"anyOf", fits_any},
    {"minimum", is_at_least},
    {"maximum", is_at_most},
    {"minItems", has_enough_items},
    {"maxItems", has_few_enough_items},
};

static bool check_members(const json_t *schema, const json_t *object, const char *path,
                          GError **error)
{
    const json_t *required = json_object_get(schema, "required");
    const char *key = NULL;
    json_t *member = NULL;

    for (size_t i = 0; i < json_array_size(required); i++) {
        key = json_string_value(json_array_get(required, i));
        if (key && !json_object_get(object, key))
            return cv_fail(error, "%s.%s is required", path, key);
    }
    json_object_foreach ((json_t *)object, key, member) {
        const json_t *own = json_object_get(json_object_get(schema, "properties"), key);
        g_autofree char *below = g_strdup_printf("%s.%s", path, key);

        if (!check(own ? own : json_object_get(schema, "additionalProperties"), member, below,
                   error))
            return false;
    }
    return true;
}

static bool check(const json_t *schema, const json_t *value, const char *path, GError **error)
{
    if (!json_is_object(schema))
        return !json_is_false(schema) || cv_fail(error, "%s is not allowed", path);
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        const json_t *argument = json_object_get(schema, keywords[i].name);

        if (argument && !keywords[i].holds(value, argument)) {
            g_autofree char *wanted = cv_json_dump(argument);

            return cv_fail(error, "%s does not meet %s: %s", path, keywords[i].name, wanted);
        }
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_autofree char *below = g_strdup_printf("%s[%zu]", path, i);

        if (!check(json_object_get(schema, "items"), json_array_get(value, i), below, error))
            return false;
    }
    return !json_is_object(value) || check_members(schema, value, path, error);
}

bool cv_json_schema_check(const json_t *schema, const json_t *value, GError **error)
{
    return check(schema, value, "$", error);
}
