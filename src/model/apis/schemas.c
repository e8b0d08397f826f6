#include "model/apis/schemas.h"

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

static void visit(json_t *schema, void (*change)(json_t *schema))
{
    static const char *const maps[] = {"properties", "$defs", "definitions"};
    const char *name = NULL;
    json_t *inner = NULL;
    size_t index = 0;

    if (!json_is_object(schema))
        return;
    change(schema);
    visit(json_object_get(schema, "items"), change);
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++) {
        json_object_foreach (json_object_get(schema, maps[i]), name, inner)
            visit(inner, change);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(combiners); i++) {
        json_array_foreach (json_object_get(schema, combiners[i]), index, inner)
            visit(inner, change);
    }
}

static void close_object(json_t *schema)
{
    if (json_object_get(schema, "properties"))
        json_object_set_new(schema, "additionalProperties", json_false());
}

static void require_everything(json_t *schema)
{
    g_autoptr(json_t) names = json_array();
    const char *name = NULL;
    json_t *property = NULL;

    close_object(schema);
    json_object_foreach (json_object_get(schema, "properties"), name, property)
        json_array_append_new(names, json_string(name));
    if (json_array_size(names) > 0)
        json_object_set(schema, "required", names);
}

static void describe_bounds(json_t *schema)
{
    static const char *const bounds[] = {
        "minimum",   "maximum",   "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
        "minLength", "maxLength", "minItems",         "maxItems",         "uniqueItems"};
    g_autoptr(GString) description = g_string_new(cv_json_get_text(schema, "description"));

    close_object(schema);
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        const json_t *bound = json_object_get(schema, bounds[i]);

        if (!bound)
            continue;
        g_string_append_printf(description, "%s%s: ", description->len > 0 ? "\n" : "", bounds[i]);
        cv_json_append(description, bound);
        cv_json_set_text(schema, "description", description->str);
        json_object_del(schema, bounds[i]);
    }
}

void cv_schema_fit_openai(json_t *schema)
{
    visit(schema, require_everything);
}

void cv_schema_fit_anthropic(json_t *schema)
{
    visit(schema, describe_bounds);
}
