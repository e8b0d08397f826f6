#include "tools/argument_repair.h"

#include <string.h>

#include "base/json_schema.h"

enum {
    /* A server's schema may refer to itself without end. */
    MAX_BRANCHES = 64
};

bool cv_argument_is_empty(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *item = json_array_get(value, i);

        if (json_is_array(item) || !cv_argument_is_empty(item))
            return false;
    }
    return json_is_array(value) || json_is_null(value) ||
           (json_is_string(value) && json_string_length(value) == 0);
}

bool cv_argument_is_filler(const json_t *value)
{
    return cv_argument_is_empty(value) || (json_is_number(value) && json_number_value(value) == 0);
}

/* Returns an owned array of `schema` and all that it refers to or has as alternatives. */
static GPtrArray *list_branches(const json_t *root, const json_t *schema)
{
    static const char *const combiners[] = {"anyOf", "oneOf", "allOf"};
    GPtrArray *branches = g_ptr_array_new();

    g_ptr_array_add(branches, (void *)schema);
    for (guint i = 0; i < branches->len && i < MAX_BRANCHES; i++) {
        const json_t *branch = branches->pdata[i];
        const char *reference = cv_json_get_text(branch, "$ref");

        if (reference)
            g_ptr_array_add(branches, (void *)cv_json_schema_resolve(root, reference));
        for (size_t kind = 0; kind < G_N_ELEMENTS(combiners); kind++) {
            const json_t *list = json_object_get(branch, combiners[kind]);

            for (size_t index = 0; index < json_array_size(list); index++)
                g_ptr_array_add(branches, json_array_get(list, index));
        }
    }
    return branches;
}

/* Whether a branch names the type of `value`, or the value itself. */
static bool is_wanted(const GPtrArray *branches, const json_t *value)
{
    static const char *const keywords[] = {"type", "enum", "const"};

    for (guint i = 0; i < branches->len; i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(keywords); k++) {
            json_t *argument = json_object_get(branches->pdata[i], keywords[k]);
            g_autoptr(json_t) part = argument ? json_pack("{sO}", keywords[k], argument) : NULL;

            if (part && cv_json_schema_check(part, value, NULL))
                return true;
        }
    }
    return false;
}

/* Returns the owned value that `string` holds as JSON, or as Python writes a constant, or NULL. */
static json_t *unquote(const json_t *string)
{
    const char *text = json_string_value(string);

    if (g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0)
        return json_boolean(g_ascii_tolower(*text) == 't');
    if (strcmp(text, "None") == 0)
        return json_null();
    return cv_json_parse(text, json_string_length(string), NULL);
}

/* Returns the owned value that `string` stands for, or NULL if it is to stay. */
static json_t *reinterpret(const GPtrArray *branches, const json_t *string)
{
    if (cv_json_has_nul(string) || is_wanted(branches, string))
        return NULL;

    g_autoptr(json_t) held = unquote(string);

    return json_is_null(held) || (held && is_wanted(branches, held)) ? g_steal_pointer(&held)
                                                                     : NULL;
}

/* Returns the first schema that a branch gives for the member `key`, or for the items if NULL. */
static const json_t *find_inner(const GPtrArray *branches, const char *key)
{
    for (guint i = 0; i < branches->len; i++) {
        const json_t *branch = branches->pdata[i];
        const json_t *inner = key ? json_object_get(json_object_get(branch, "properties"), key)
                                  : json_object_get(branch, "items");

        if (inner)
            return inner;
    }
    return NULL;
}

static bool is_required(const GPtrArray *branches, const char *key)
{
    for (guint i = 0; i < branches->len; i++) {
        if (cv_json_lists(json_object_get(branches->pdata[i], "required"), key))
            return true;
    }
    return false;
}

/* Returns an owned reference to `value`, which may have changed, or to its replacement. */
static json_t *repair(const json_t *root, const json_t *schema, json_t *value)
{
    if (!json_is_object(schema) || cv_json_schema_check_part(root, schema, value, NULL))
        return json_incref(value);

    g_autoptr(GPtrArray) branches = list_branches(root, schema);
    json_t *held = json_is_string(value) ? reinterpret(branches, value) : NULL;
    json_t *result = held ? held : json_incref(value);
    const char *key = NULL;
    json_t *member = NULL;
    void *position = NULL;

    for (size_t i = 0; i < json_array_size(result); i++)
        json_array_set_new(result, i,
                           repair(root, find_inner(branches, NULL), json_array_get(result, i)));
    json_object_foreach_safe (result, position, key, member) {
        const json_t *inner = find_inner(branches, key);
        g_autoptr(json_t) repaired = repair(root, inner, member);

        if (cv_argument_is_filler(repaired) && !is_required(branches, key) &&
            !cv_json_schema_check_part(root, inner, repaired, NULL))
            json_object_del(result, key);
        else
            json_object_set(result, key, repaired);
    }
    return result;
}

void cv_arguments_repair(const json_t *schema, json_t *arguments)
{
    json_decref(repair(schema, schema, arguments));
}
