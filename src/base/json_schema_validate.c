/* Makes sure that cv_json_schema_check understands all of a schema. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/json_schema.h"
#include "base/names.h"

/* What the argument of a keyword is. */
typedef enum {
    FORM_ANY,
    FORM_BOOLEAN,
    FORM_NUMBER,
    FORM_POSITIVE,
    FORM_COUNT,
    FORM_LIST,
    FORM_NAMES,
    FORM_TYPE,
    FORM_PATTERN,
    FORM_REFERENCE,
    FORM_ROOT_ID,
    FORM_SCHEMA,
    FORM_SCHEMA_LIST,
    FORM_ITEMS,      /* a schema, or a list of them */
    FORM_DEPENDENCY, /* a schema, or names */
    FORM_UNSUPPORTED,
} Form;

typedef struct {
    const char *name;
    Form form;
    bool is_map;      /* the argument is a mapping, and `form` is that of its members */
    bool is_in_place; /* its schemas apply to the same value as the one that holds it */
} Keyword;

static const Keyword keywords[] = {
    {"type", .form = FORM_TYPE},
    {"nullable", .form = FORM_BOOLEAN},
    {"const", .form = FORM_ANY},
    {"enum", .form = FORM_LIST},
    {"multipleOf", .form = FORM_POSITIVE},
    {"minimum", .form = FORM_NUMBER},
    {"maximum", .form = FORM_NUMBER},
    {"exclusiveMinimum", .form = FORM_NUMBER},
    {"exclusiveMaximum", .form = FORM_NUMBER},
    {"minLength", .form = FORM_COUNT},
    {"maxLength", .form = FORM_COUNT},
    {"pattern", .form = FORM_PATTERN},
    {"items", .form = FORM_ITEMS},
    {"prefixItems", .form = FORM_SCHEMA_LIST},
    {"additionalItems", .form = FORM_SCHEMA},
    {"minItems", .form = FORM_COUNT},
    {"maxItems", .form = FORM_COUNT},
    {"uniqueItems", .form = FORM_BOOLEAN},
    {"contains", .form = FORM_SCHEMA},
    {"minContains", .form = FORM_COUNT},
    {"maxContains", .form = FORM_COUNT},
    {"required", .form = FORM_NAMES},
    {"properties", FORM_SCHEMA, .is_map = true},
    {"patternProperties", FORM_SCHEMA, .is_map = true},
    {"additionalProperties", .form = FORM_SCHEMA},
    {"propertyNames", .form = FORM_SCHEMA},
    {"minProperties", .form = FORM_COUNT},
    {"maxProperties", .form = FORM_COUNT},
    {"dependentRequired", FORM_NAMES, .is_map = true},
    {"dependentSchemas", FORM_SCHEMA, .is_map = true, .is_in_place = true},
    {"dependencies", FORM_DEPENDENCY, .is_map = true, .is_in_place = true},
    {"allOf", FORM_SCHEMA_LIST, .is_in_place = true},
    {"anyOf", FORM_SCHEMA_LIST, .is_in_place = true},
    {"oneOf", FORM_SCHEMA_LIST, .is_in_place = true},
    {"not", FORM_SCHEMA, .is_in_place = true},
    {"if", FORM_SCHEMA, .is_in_place = true},
    {"then", FORM_SCHEMA, .is_in_place = true},
    {"else", FORM_SCHEMA, .is_in_place = true},
    {"$ref", FORM_REFERENCE, .is_in_place = true},
    {"$defs", FORM_SCHEMA, .is_map = true},
    {"definitions", FORM_SCHEMA, .is_map = true},
    {"$id", .form = FORM_ROOT_ID},
    {"unevaluatedItems", .form = FORM_UNSUPPORTED},
    {"unevaluatedProperties", .form = FORM_UNSUPPORTED},
    {"$dynamicRef", .form = FORM_UNSUPPORTED},
    {"$recursiveRef", .form = FORM_UNSUPPORTED},
};

/* These keywords are annotations and reject nothing. The last three are OpenAPI's and Gemini's. */
static const char *const annotations[] = {
    "$schema",
    "$comment",
    "$anchor",
    "title",
    "description",
    "default",
    "examples",
    "format",
    "deprecated",
    "readOnly",
    "writeOnly",
    "contentEncoding",
    "contentMediaType",
    "example",
    "discriminator",
    "propertyOrdering",
    NULL,
};

/* A schema that is yet to be looked at. */
typedef struct {
    const json_t *schema;
    char *place;
} Pending;

typedef struct {
    const json_t *root;
    GHashTable *open; /* the schemas that apply to one value, and lead to the one at hand */
    GHashTable *finished;
    GQueue pending; /* those for other values, which may refer back to these */
} Walk;

static bool validate_schema(Walk *walk, const json_t *schema, const char *place, GError **error);

static bool validate_inner(Walk *walk, const Keyword *keyword, const json_t *schema,
                           const char *place, GError **error)
{
    if (keyword->is_in_place)
        return validate_schema(walk, schema, place, error);

    Pending pending = {schema, g_strdup(place)};

    g_queue_push_tail(&walk->pending, g_memdup2(&pending, sizeof pending));
    return true;
}

static bool validate_list(Walk *walk, const Keyword *keyword, const json_t *list, const char *place,
                          GError **error)
{
    if (json_array_size(list) == 0)
        return cv_fail(error, "%s must be a list of schemas", place);
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_autofree char *below = g_strdup_printf("%s[%zu]", place, i);

        if (!validate_inner(walk, keyword, json_array_get(list, i), below, error))
            return false;
    }
    return true;
}

static bool validate_type(const json_t *type, const char *place, GError **error)
{
    static const char *const names[] = {"object",  "array",   "string", "number",
                                        "integer", "boolean", "null",   NULL};

    for (size_t i = 0; i < MAX(json_array_size(type), 1); i++) {
        const char *name = json_string_value(json_is_array(type) ? json_array_get(type, i) : type);

        if (!name || !g_strv_contains(names, name))
            return cv_fail(error,
                           "%s must be object, array, string, number, integer, boolean or "
                           "\"null\" in quotes, or a list of those",
                           place);
    }
    return true;
}

static bool validate_pattern(const char *pattern, const char *place, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GRegex) regex = pattern ? cv_json_schema_compile_pattern(pattern, &problem) : NULL;

    return regex || cv_fail(error, "%s must be a regular expression%s%s", place,
                            problem ? ": " : "", problem ? problem->message : "");
}

static bool validate_reference(Walk *walk, const char *reference, const char *place, GError **error)
{
    const json_t *target = reference ? cv_json_schema_resolve(walk->root, reference) : NULL;

    if (!target)
        return cv_fail(error, "%s must point into this schema, as \"#/$defs/NAME\" does", place);
    return validate_schema(walk, target, reference, error);
}

/* Returns what the argument should be if it has the wrong form, or else NULL. */
static const char *find_wanted(Form form, const json_t *argument)
{
    double number = json_is_number(argument) ? json_number_value(argument) : -1;

    if (form == FORM_BOOLEAN && !json_is_boolean(argument))
        return "true or false";
    if (form == FORM_NUMBER && !json_is_number(argument))
        return "a number";
    if (form == FORM_POSITIVE && number <= 0)
        return "a number above 0";
    if (form == FORM_COUNT && (number < 0 || floor(number) != number))
        return "a whole number that is not negative";
    if (form == FORM_LIST && !json_is_array(argument))
        return "a list";
    if (form == FORM_NAMES && !(json_is_array(argument) && cv_json_is_texts(argument)))
        return "a list of property names";
    return NULL;
}

static bool validate_argument(Walk *walk, const Keyword *keyword, const json_t *argument,
                              const char *place, GError **error)
{
    Form form = keyword->form;

    if (form == FORM_ITEMS)
        form = json_is_array(argument) ? FORM_SCHEMA_LIST : FORM_SCHEMA;
    if (form == FORM_DEPENDENCY)
        form = json_is_array(argument) ? FORM_NAMES : FORM_SCHEMA;
    switch (form) {
    case FORM_TYPE:
        return validate_type(argument, place, error);
    case FORM_PATTERN:
        return validate_pattern(json_string_value(argument), place, error);
    case FORM_REFERENCE:
        return validate_reference(walk, json_string_value(argument), place, error);
    case FORM_SCHEMA:
        return validate_inner(walk, keyword, argument, place, error);
    case FORM_SCHEMA_LIST:
        return validate_list(walk, keyword, argument, place, error);
    case FORM_ROOT_ID:
        return argument == json_object_get(walk->root, keyword->name) ||
               cv_fail(error, "covey cannot check %s; only the top may have an $id", place);
    case FORM_UNSUPPORTED:
        return cv_fail(error, "covey cannot check %s; say it with other keywords", place);
    default:
        return !find_wanted(form, argument) ||
               cv_fail(error, "%s must be %s", place, find_wanted(form, argument));
    }
}

static bool validate_map(Walk *walk, const Keyword *keyword, const json_t *map, const char *place,
                         GError **error)
{
    bool has_patterns = strcmp(keyword->name, "patternProperties") == 0;
    const char *key = NULL;
    json_t *member = NULL;

    if (!json_is_object(map))
        return cv_fail(error, "%s must be a mapping", place);
    json_object_foreach ((json_t *)map, key, member) {
        g_autofree char *below = g_strdup_printf("%s.%s", place, key);

        if ((has_patterns && !validate_pattern(key, below, error)) ||
            !validate_argument(walk, keyword, member, below, error))
            return false;
    }
    return true;
}

static bool validate_keyword(Walk *walk, const char *name, const json_t *argument,
                             const char *place, GError **error)
{
    g_autofree char *below = g_strdup_printf("%s.%s", place, name);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    if (g_strv_contains(annotations, name) || g_str_has_prefix(name, "x-"))
        return true;
    for (const Keyword *keyword = keywords; keyword < keywords + G_N_ELEMENTS(keywords);
         keyword++) {
        if (strcmp(keyword->name, name) == 0)
            return keyword->is_map ? validate_map(walk, keyword, argument, below, error)
                                   : validate_argument(walk, keyword, argument, below, error);
        g_ptr_array_add(names, (char *)keyword->name);
    }
    g_ptr_array_add(names, (char *)"description");

    g_autofree char *hint = cv_names_hint(names, name);

    return cv_fail(error, "%s has the unknown keyword '%s'%s", place, name, hint);
}

static bool validate_schema(Walk *walk, const json_t *schema, const char *place, GError **error)
{
    const char *name = NULL;
    json_t *argument = NULL;

    if (json_is_boolean(schema) || g_hash_table_contains(walk->finished, schema))
        return true;
    if (!json_is_object(schema))
        return cv_fail(error, "%s must be a schema, such as {type: string}", place);
    if (!g_hash_table_add(walk->open, (void *)schema))
        return cv_fail(error, "the $ref to %s leads round in a circle", place);
    json_object_foreach ((json_t *)schema, name, argument) {
        if (!validate_keyword(walk, name, argument, place, error))
            return false;
    }
    g_hash_table_remove(walk->open, schema);
    g_hash_table_add(walk->finished, (void *)schema);
    return true;
}

bool cv_json_schema_validate(const json_t *schema, GError **error)
{
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) finished = g_hash_table_new(NULL, NULL);
    Walk walk = {.root = schema, .open = open, .finished = finished};
    bool is_valid = validate_schema(&walk, schema, "schema", error);

    while (walk.pending.head) {
        g_autofree Pending *next = g_queue_pop_head(&walk.pending);
        g_autofree char *place = next->place;

        is_valid = is_valid && validate_schema(&walk, next->schema, place, error);
    }
    return is_valid;
}
