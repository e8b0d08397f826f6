#include "config/editor_schema.h"

/* The loader reads every scalar as text, so quotes make no difference to it. JSON Schema has no
 * flag for ignoring case. */
#define FALSE_PATTERN "[Ff][Aa][Ll][Ss][Ee]|[Nn][Oo]|[Oo][Ff][Ff]"
#define TRUE_PATTERN "[Tt][Rr][Uu][Ee]|[Yy][Ee][Ss]|[Oo][Nn]"

static const char number_pattern[] = "^[-+]?[0-9_.]+([eE][-+]?[0-9]+)?$";
static const char duration_pattern[] = "^([0-9.]+(ms|s|m|h))+$";

static json_t *describe_scalar(const char *type, const char *pattern)
{
    return json_pack("{s[sss] ss}", "type", type, "string", "null", "pattern", pattern);
}

static json_t *describe_number(const CvShape *shape)
{
    json_t *schema =
        describe_scalar(shape->kind == CV_SHAPE_INTEGER ? "integer" : "number", number_pattern);

    json_object_set_new(schema, "minimum", json_real(shape->minimum));
    json_object_set_new(schema, "maximum", json_real(shape->maximum));
    return schema;
}

static json_t *describe_choice(const CvShape *shape)
{
    json_t *choices = json_array();

    for (const char *const *choice = shape->choices; *choice; choice++)
        json_array_append_new(choices, json_string(*choice));
    json_array_append_new(choices, json_null());
    return json_pack("{so}", "enum", choices);
}

/* Only a value that leaves the feature off is valid: one that is false or empty. */
static json_t *describe_lacking_guard(void)
{
    json_t *schema = json_object();

    cv_json_set_text(schema, "description",
                     "covey does not support this, and refuses to run without it.");
    json_object_set_new(schema, "type",
                        json_pack("[sssss]", "boolean", "string", "array", "object", "null"));
    cv_json_set_text(schema, "pattern", "^(" FALSE_PATTERN ")$");
    json_object_set_new(schema, "deprecated", json_true());
    json_object_set_new(schema, "maxItems", json_integer(0));
    json_object_set_new(schema, "maxProperties", json_integer(0));
    json_object_set_new(schema, "not", json_pack("{sb}", "const", true));
    return schema;
}

static json_t *describe_key(const CvKey *row, json_t *definitions)
{
    if (row->use == CV_KEY_LACKING_GUARD)
        return describe_lacking_guard();

    json_t *schema = cv_editor_schema(row->shape, row->name, definitions);

    if (row->use != CV_KEY_LACKING)
        return schema;
    return json_pack("{ss sb s[o]}", "description", "covey does not support this, and ignores it.",
                     "deprecated", true, "allOf", schema);
}

static json_t *describe_table(const CvShape *shape, json_t *definitions)
{
    g_autoptr(GPtrArray) rows = cv_schema_rows(shape->keys);
    json_t *properties = json_object();
    json_t *required = json_array();

    for (guint i = 0; i < rows->len; i++) {
        const CvKey *row = rows->pdata[i];

        if (!json_object_get(properties, row->name))
            json_object_set_new(properties, row->name, describe_key(row, definitions));
        if (row->use == CV_KEY_REQUIRED)
            json_array_append_new(required, json_string(row->name));
    }
    return json_pack("{s[ss] so so sb}", "type", "object", "null", "properties", properties,
                     "required", required, "additionalProperties", shape->is_open);
}

json_t *cv_editor_schema_reference(const char *name)
{
    return json_pack("{ss+}", "$ref", "#/definitions/", name);
}

/* Takes `schema`. A table that many keys share is defined once. */
static json_t *define(json_t *schema, const char *name, json_t *definitions)
{
    g_autoptr(json_t) taken = schema;
    g_autoptr(GString) unique = g_string_new(name);
    const char *known_name = NULL;
    json_t *known = NULL;

    json_object_foreach (definitions, known_name, known) {
        if (json_equal(known, taken))
            return cv_editor_schema_reference(known_name);
    }
    for (int number = 2; json_object_get(definitions, unique->str); number++)
        g_string_printf(unique, "%s_%d", name, number);
    json_object_set(definitions, unique->str, taken);
    return cv_editor_schema_reference(unique->str);
}

/* Takes `item`. */
static json_t *describe_list(json_t *item)
{
    return json_pack("{s[ss] so}", "type", "array", "null", "items", item);
}

json_t *cv_editor_schema(const CvShape *shape, const char *name, json_t *definitions)
{
    if (!shape)
        return json_object();

    g_autoptr(json_t) item = cv_editor_schema(shape->item, name, definitions);

    switch (shape->kind) {
    case CV_SHAPE_TEXT:
        return json_pack("{s[ssss]}", "type", "string", "number", "boolean", "null");
    case CV_SHAPE_BOOLEAN:
        return describe_scalar("boolean", "^(" TRUE_PATTERN "|" FALSE_PATTERN ")$");
    case CV_SHAPE_INTEGER:
    case CV_SHAPE_NUMBER:
        return describe_number(shape);
    case CV_SHAPE_DURATION:
        return json_pack("{s[ss] ss}", "type", "string", "null", "pattern", duration_pattern);
    case CV_SHAPE_CHOICE:
        return describe_choice(shape);
    case CV_SHAPE_LIST:
        return describe_list(json_incref(item));
    case CV_SHAPE_ONE_OR_LIST:
        return json_pack("{s[Oo]}", "anyOf", item, describe_list(json_incref(item)));
    case CV_SHAPE_MAP:
        return json_pack("{s[ss] sO}", "type", "object", "null", "additionalProperties", item);
    case CV_SHAPE_OBJECT:
        return define(describe_table(shape, definitions), name, definitions);
    case CV_SHAPE_EITHER:
        return json_pack("{s[Oo]}", "anyOf", item,
                         cv_editor_schema(shape->other, name, definitions));
    }
    g_assert_not_reached();
}
