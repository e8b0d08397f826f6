#include "tools/mcp/schema_repair.h"

#include <string.h>

typedef enum {
    VALUE_SCHEMA,
    VALUE_SCHEMA_LIST,
    VALUE_SCHEMA_MAP,
    VALUE_LIST,
    VALUE_TEXT,
    VALUE_NUMBER,
    VALUE_COUNT,
    VALUE_BOOLEAN,
} ValueKind;

static const struct {
    ValueKind kind;
    const char *keywords[12];
} keyword_kinds[] = {
    {VALUE_SCHEMA,
     {"additionalProperties", "contains", "else", "if", "items", "not", "propertyNames", "then",
      "unevaluatedItems", "unevaluatedProperties"}},
    {VALUE_SCHEMA_LIST, {"allOf", "anyOf", "oneOf", "prefixItems"}},
    {VALUE_SCHEMA_MAP,
     {"$defs", "definitions", "dependentSchemas", "patternProperties", "properties"}},
    {VALUE_LIST, {"enum", "examples"}},
    {VALUE_TEXT, {"$ref", "description", "format", "pattern", "title"}},
    {VALUE_NUMBER, {"exclusiveMaximum", "exclusiveMinimum", "maximum", "minimum", "multipleOf"}},
    {VALUE_COUNT,
     {"maxItems", "maxLength", "maxProperties", "minItems", "minLength", "minProperties"}},
    {VALUE_BOOLEAN, {"deprecated", "readOnly", "uniqueItems", "writeOnly"}},
};

/* Each row is a type, and then what programming languages call it. */
static const char *const type_names[][5] = {
    {"string", "str"},
    {"integer", "int", "long"},
    {"number", "float", "double"},
    {"boolean", "bool"},
    {"object", "dict", "map"},
    {"array", "list", "tuple"},
    {"null"},
};

static void repair(json_t *schema);

static const char *find_type(const char *written)
{
    g_autofree char *name = g_ascii_strdown(written ? written : "", -1);

    for (size_t i = 0; i < G_N_ELEMENTS(type_names); i++) {
        if (g_strv_contains(type_names[i], name))
            return type_names[i][0];
    }
    return g_str_has_suffix(name, "[]") ? "array" : NULL;
}

static void add_once(json_t *list, const char *text)
{
    if (text && !cv_json_lists(list, text))
        json_array_append_new(list, cv_json_text(text));
}

/* An unknown type name, such as "any", leaves the type unconstrained. */
static void repair_type(json_t *schema)
{
    json_t *type = json_object_get(schema, "type");
    g_autoptr(json_t) written = json_is_array(type) ? json_incref(type) : json_pack("[O?]", type);
    g_autoptr(json_t) types = json_array();
    bool is_known = json_array_size(written) > 0;

    for (size_t i = 0; i < json_array_size(written); i++) {
        const char *name = find_type(json_string_value(json_array_get(written, i)));

        is_known &= name != NULL;
        add_once(types, name);
    }
    if (!is_known)
        json_object_del(schema, "type");
    else
        json_object_set(schema, "type", json_is_array(type) ? types : json_array_get(types, 0));
    if (is_known && cv_json_lists(types, "array") &&
        !json_is_object(json_object_get(schema, "items")))
        json_object_set_new(schema, "items", json_object());
}

/* Draft 3 marks a required property in the property itself. */
static void repair_required(json_t *schema)
{
    const json_t *written = json_object_get(schema, "required");
    g_autoptr(json_t) names = json_array();
    const char *name = NULL;
    json_t *property = NULL;

    for (size_t i = 0; i < json_array_size(written); i++)
        add_once(names, json_string_value(json_array_get(written, i)));
    json_object_foreach (json_object_get(schema, "properties"), name, property) {
        if (json_is_true(json_object_get(property, "required")))
            add_once(names, name);
    }
    if (json_is_array(written) || json_array_size(names) > 0)
        json_object_set(schema, "required", names);
    else
        json_object_del(schema, "required");
}

static void move(json_t *schema, const char *from, const char *to)
{
    json_object_set(schema, to, json_object_get(schema, from));
    json_object_del(schema, from);
}

static void translate_older_drafts(json_t *schema)
{
    if (json_is_true(json_object_get(schema, "exclusiveMinimum")))
        move(schema, "minimum", "exclusiveMinimum");
    if (json_is_true(json_object_get(schema, "exclusiveMaximum")))
        move(schema, "maximum", "exclusiveMaximum");
    if (json_is_array(json_object_get(schema, "items"))) {
        move(schema, "items", "prefixItems");
        move(schema, "additionalItems", "items");
    }
    if (cv_json_get_text(schema, "$ref")) {
        g_autoptr(GRegex) position = g_regex_new("/items(?=/\\d+(/|$))", 0, 0, NULL);
        g_autofree char *moved = g_regex_replace_literal(position, cv_json_get_text(schema, "$ref"),
                                                         -1, 0, "/prefixItems", 0, NULL);

        cv_json_set_text(schema, "$ref", moved);
    }
}

/* Returns an owned schema. Some servers write only a type's name in place of a schema. */
static json_t *as_schema(json_t *written)
{
    json_t *schema = json_is_object(written) || json_is_boolean(written)
                         ? json_incref(written)
                         : json_pack("{sO}", "type", written);

    if (json_is_object(schema))
        repair(schema);
    return schema;
}

/* Repairs the schemas in the keyword's value, and returns whether that is of the right kind. */
static bool repair_value(json_t *schema, const char *keyword, ValueKind kind)
{
    json_t *value = json_object_get(schema, keyword);
    const char *name = NULL;
    json_t *member = NULL;

    switch (kind) {
    case VALUE_SCHEMA:
        return !json_is_null(value) && json_object_set_new(schema, keyword, as_schema(value)) == 0;
    case VALUE_SCHEMA_LIST:
        for (size_t i = 0; i < json_array_size(value); i++)
            json_array_set_new(value, i, as_schema(json_array_get(value, i)));
        return json_array_size(value) > 0;
    case VALUE_SCHEMA_MAP:
        json_object_foreach (value, name, member)
            json_object_set_new(value, name, as_schema(member));
        return json_is_object(value);
    case VALUE_LIST:
        return json_array_size(value) > 0;
    case VALUE_TEXT:
        return json_is_string(value);
    case VALUE_NUMBER:
        return json_is_number(value);
    case VALUE_COUNT:
        return json_is_integer(value) && json_integer_value(value) >= 0;
    case VALUE_BOOLEAN:
        return json_is_boolean(value);
    }
    return false;
}

/* OpenAI compiles a pattern with Python, which lacks Unicode classes and these named groups. */
static bool is_portable(const char *pattern)
{
    g_autoptr(GRegex) compiled = g_regex_new(pattern, 0, 0, NULL);

    return compiled && !g_regex_match_simple("\\\\[pP]\\{|\\(\\?<\\w", pattern, 0, 0);
}

static void repair(json_t *schema)
{
    translate_older_drafts(schema);
    repair_required(schema);
    for (size_t i = 0; i < G_N_ELEMENTS(keyword_kinds); i++) {
        for (const char *const *keyword = keyword_kinds[i].keywords; *keyword; keyword++) {
            if (json_object_get(schema, *keyword) &&
                !repair_value(schema, *keyword, keyword_kinds[i].kind))
                json_object_del(schema, *keyword);
        }
    }
    repair_type(schema);
    if (cv_json_get_text(schema, "pattern") && !is_portable(cv_json_get_text(schema, "pattern")))
        json_object_del(schema, "pattern");
}

/* Some APIs refuse an object with no `properties`. */
json_t *cv_mcp_schema_repair(const json_t *written)
{
    json_t *schema = json_is_object(written) ? json_deep_copy(written) : json_object();

    json_object_set_new(schema, "type", json_string("object"));
    repair(schema);
    if (!json_object_get(schema, "properties"))
        json_object_set_new(schema, "properties", json_object());
    return schema;
}
