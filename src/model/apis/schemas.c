#include "model/apis/schemas.h"

#include <string.h>

#include "model/codec.h"

static const char *const combiners[] = {"anyOf", "oneOf", "allOf"};

static bool is_plain_object(const json_t *schema)
{
    for (size_t i = 0; i < G_N_ELEMENTS(combiners); i++) {
        if (json_object_get(schema, combiners[i]))
            return false;
    }
    return json_object_get(schema, "properties") && cv_json_text_is(schema, "type", "object");
}

/* The properties of all alternatives are offered together; the tool checks what it is given. */
json_t *cv_schema_of_tool(const CvToolSpec *spec)
{
    if (is_plain_object(spec->parameters))
        return json_incref(spec->frozen ? spec->frozen : spec->parameters);

    json_t *schema =
        json_is_object(spec->parameters) ? json_deep_copy(spec->parameters) : json_object();
    json_t *properties = cv_codec_section(schema, "properties");

    cv_json_set_text(schema, "type", "object");
    for (size_t i = 0; i < G_N_ELEMENTS(combiners); i++) {
        const json_t *branches = json_object_get(schema, combiners[i]);

        for (size_t branch = 0; branch < json_array_size(branches); branch++)
            json_object_update_missing(
                properties, json_object_get(json_array_get(branches, branch), "properties"));
        json_object_del(schema, combiners[i]);
    }
    return schema;
}

/* Returns whether `change` succeeded for `schema` and for each schema inside it. */
static bool visit(json_t *schema, bool (*change)(json_t *schema))
{
    static const char *const maps[] = {"properties", "$defs", "definitions"};
    const char *name = NULL;
    json_t *inner = NULL;
    size_t index = 0;

    if (!json_is_object(schema))
        return !schema;

    bool is_fit = change(schema);

    is_fit &= visit(json_object_get(schema, "items"), change);
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++) {
        json_object_foreach (json_object_get(schema, maps[i]), name, inner)
            is_fit &= visit(inner, change);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(combiners); i++) {
        json_array_foreach (json_object_get(schema, combiners[i]), index, inner)
            is_fit &= visit(inner, change);
    }
    return is_fit;
}

/* Neither API has oneOf. covey checks the answer against the schema as it was written. */
static void loosen_one_of(json_t *schema)
{
    if (json_object_get(schema, "anyOf"))
        return;
    json_object_set(schema, "anyOf", json_object_get(schema, "oneOf"));
    json_object_del(schema, "oneOf");
}

static void close_object(json_t *schema)
{
    if (json_object_get(schema, "properties"))
        json_object_set_new(schema, "additionalProperties", json_false());
}

static bool require_everything(json_t *schema)
{
    g_autoptr(json_t) names = json_array();
    const char *name = NULL;
    json_t *property = NULL;

    loosen_one_of(schema);
    close_object(schema);
    json_object_foreach (json_object_get(schema, "properties"), name, property)
        json_array_append_new(names, json_string(name));
    if (json_array_size(names) > 0)
        json_object_set(schema, "required", names);
    return true;
}

/* These are the keywords that transformJSONSchema keeps, in @anthropic-ai/sdk 1.25.0. */
static bool is_known_to_anthropic(const char *keyword, const json_t *value)
{
    static const char *const keywords[] = {
        "$defs", "$ref",  "additionalProperties", "allOf", "anyOf",    "definitions", "description",
        "items", "title", "properties",           "type",  "required", NULL};
    static const char *const formats[] = {"date",     "date-time", "duration", "email",
                                          "hostname", "ipv4",      "ipv6",     "time",
                                          "uri",      "uuid",      NULL};
    bool has_only_scalars = true;

    if (strcmp(keyword, "format") == 0)
        return json_is_string(value) && g_strv_contains(formats, json_string_value(value));
    if (strcmp(keyword, "minItems") == 0)
        return json_is_integer(value) && json_integer_value(value) <= 1;
    if (strcmp(keyword, "const") == 0)
        return !json_is_object(value) && !json_is_array(value);
    if (strcmp(keyword, "enum") != 0)
        return g_strv_contains(keywords, keyword);
    for (size_t i = 0; i < json_array_size(value); i++)
        has_only_scalars &= is_known_to_anthropic("const", json_array_get(value, i));
    return has_only_scalars;
}

static void describe_other_keywords(json_t *schema)
{
    g_autoptr(GString) description = g_string_new(cv_json_get_text(schema, "description"));
    const char *keyword = NULL;
    json_t *value = NULL;
    void *next = NULL;

    json_object_del(schema, "$schema");
    json_object_foreach_safe (schema, next, keyword, value) {
        if (is_known_to_anthropic(keyword, value))
            continue;
        g_string_append_printf(description, "%s%s: ", description->len > 0 ? "\n" : "", keyword);
        cv_json_append(description, value);
        json_object_del(schema, keyword);
    }
    if (description->len > 0)
        cv_json_set_text(schema, "description", description->str);
}

static bool allows_objects(const json_t *type)
{
    for (size_t i = 0; i < json_array_size(type); i++) {
        if (allows_objects(json_array_get(type, i)))
            return true;
    }
    return g_strcmp0(json_string_value(type), "object") == 0;
}

/* Anthropic allows no additional properties, so an object with free keys would always be empty. */
static bool fit_one_for_anthropic(json_t *schema)
{
    static const char *const kinds[] = {"type", "anyOf", "allOf", "$ref", "enum", "const"};
    bool has_free_keys =
        json_is_object(json_object_get(schema, "additionalProperties")) ||
        json_object_get(schema, "patternProperties") ||
        (allows_objects(json_object_get(schema, "type")) && !json_object_get(schema, "properties"));
    bool has_kind = false;

    loosen_one_of(schema);
    close_object(schema);
    describe_other_keywords(schema);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        has_kind |= json_object_get(schema, kinds[i]) != NULL;
    /* Drop the type, as the SDK does. The values imply it. */
    if (json_object_get(schema, "enum") || json_object_get(schema, "const"))
        json_object_del(schema, "type");
    return has_kind && !has_free_keys;
}

void cv_schema_fit_openai(json_t *schema)
{
    visit(schema, require_everything);
}

bool cv_schema_fit_anthropic(json_t *schema)
{
    return visit(schema, fit_one_for_anthropic);
}
