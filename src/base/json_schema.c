#include "base/json_schema.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/json_compare.h"
#include "base/text.h"

enum {
    MAX_DEPTH = 1000,
    /* Alternatives that refer to each other can take time that doubles with each level. */
    MAX_STEPS = 5 * 1000 * 1000,
    MAX_QUOTED_CHARACTERS = 300,
};

typedef struct {
    const json_t *root;
    bool ref_stands_alone; /* before draft 2019-09, the keywords beside a $ref do not count */
    GHashTable *patterns;  /* by their text: GRegex */
    GString *path;         /* of the value at hand */
    int depth;
    int steps;
    const char *obstacle; /* why the value cannot be checked, or NULL */
} Checker;

static bool check(Checker *checker, const json_t *schema, const json_t *value, GError **error);

const json_t *cv_json_schema_resolve(const json_t *root, const char *reference)
{
    g_autofree char *pointer = g_uri_unescape_string(reference, NULL);

    if (!pointer || pointer[0] != '#' || (pointer[1] && pointer[1] != '/'))
        return NULL;

    g_auto(GStrv) steps = g_strsplit(pointer, "/", -1);

    for (char **step = steps + 1; root && *step; step++) {
        g_autoptr(GString) key = g_string_new(*step);
        guint64 index = 0;

        g_string_replace(key, "~1", "/", 0);
        g_string_replace(key, "~0", "~", 0);
        if (json_is_array(root) && g_ascii_string_to_unsigned(*step, 10, 0, G_MAXINT, &index, NULL))
            root = json_array_get(root, index);
        else
            root = json_object_get(root, key->str);
    }
    return root;
}

/* JavaScript's \u00e9 is \x{00e9} to PCRE, and its $ does not match before a last line break. */
GRegex *cv_json_schema_compile_pattern(const char *pattern, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (const char *at = pattern; *at; at++) {
        if (g_str_has_prefix(at, "\\u") && strspn(at + 2, "0123456789abcdefABCDEF") >= 4) {
            g_string_append_printf(text, "\\x{%.4s}", at + 2);
            at += strlen("u0000");
            continue;
        }
        if (*at == '\\' && at[1])
            g_string_append_c(text, *at++);
        g_string_append_c(text, *at);
    }
    return g_regex_new(text->str, G_REGEX_DOLLAR_ENDONLY, 0, error);
}

static bool matches(Checker *checker, const char *pattern, const char *text, size_t length)
{
    GRegex *regex = g_hash_table_lookup(checker->patterns, pattern);
    g_autoptr(GError) error = NULL;

    if (!regex) {
        regex = cv_json_schema_compile_pattern(pattern, &error);
        if (regex)
            g_hash_table_insert(checker->patterns, (char *)pattern, regex);
    }

    bool is_match = regex && g_regex_match_full(regex, text, (gssize)length, 0, 0, NULL, &error);

    if (error)
        checker->obstacle = "a pattern cannot be matched against it";
    return is_match;
}

static bool has_type(const json_t *value, const json_t *type)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "object",  [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "number", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",  [JSON_NULL] = "null",   NULL,
    };
    const char *name = json_string_value(type);

    for (size_t i = 0; i < json_array_size(type); i++) {
        if (has_type(value, json_array_get(type, i)))
            return true;
    }
    if (g_strcmp0(name, "integer") == 0)
        return json_is_number(value) && floor(json_number_value(value)) == json_number_value(value);
    if (name && !g_strv_contains(names, name))
        return true;
    return g_strcmp0(name, names[json_typeof(value)]) == 0;
}

/* A keyword that judges the value as a whole. `schema` is the one that holds it. */
typedef struct {
    Checker *checker;
    const json_t *schema;
    const json_t *argument;
    const json_t *value;
} Assertion;

/* `nullable` is OpenAPI's way to allow null, and Gemini's. */
static bool assert_type(Assertion at)
{
    return has_type(at.value, at.argument) ||
           (json_is_null(at.value) && json_is_true(json_object_get(at.schema, "nullable")));
}

static bool assert_const(Assertion at)
{
    return cv_json_is_same(at.value, at.argument);
}

static bool assert_enum(Assertion at)
{
    for (size_t i = 0; i < json_array_size(at.argument); i++) {
        if (cv_json_is_same(at.value, json_array_get(at.argument, i)))
            return true;
    }
    return false;
}

/* 19.99 is a multiple of 0.01, though the nearest binary fractions are not. */
static bool assert_multiple(Assertion at)
{
    if (!json_is_number(at.value) || json_number_value(at.argument) <= 0)
        return true;
    if (json_is_integer(at.value) && json_is_integer(at.argument))
        return json_integer_value(at.value) % json_integer_value(at.argument) == 0;

    double quotient = json_number_value(at.value) / json_number_value(at.argument);

    return fabs(quotient - round(quotient)) <= 2 * DBL_EPSILON * fabs(quotient);
}

static bool assert_pattern(Assertion at)
{
    return !json_is_string(at.value) || !json_is_string(at.argument) ||
           matches(at.checker, json_string_value(at.argument), json_string_value(at.value),
                   json_string_length(at.value));
}

static guint hash_value(const void *value)
{
    return (guint)cv_json_digest(value);
}

static gboolean equal_values(const void *value, const void *other)
{
    return cv_json_is_same(value, other);
}

static bool assert_unique(Assertion at)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_value, equal_values);

    for (size_t i = 0; json_is_true(at.argument) && i < json_array_size(at.value); i++) {
        if (!g_hash_table_add(seen, json_array_get(at.value, i)))
            return false;
    }
    return true;
}

static size_t count_fitting(Assertion at, size_t enough)
{
    size_t count = 0;

    for (size_t i = 0; count < enough && i < json_array_size(at.argument); i++)
        count += check(at.checker, json_array_get(at.argument, i), at.value, NULL);
    return count;
}

static bool assert_any_of(Assertion at)
{
    return count_fitting(at, 1) == 1;
}

static bool assert_one_of(Assertion at)
{
    return count_fitting(at, 2) == 1;
}

static bool assert_not(Assertion at)
{
    return !check(at.checker, at.argument, at.value, NULL);
}

static bool assert_contains(Assertion at)
{
    int64_t count = 0;

    for (size_t i = 0; i < json_array_size(at.value); i++)
        count += check(at.checker, at.argument, json_array_get(at.value, i), NULL);
    return !json_is_array(at.value) ||
           (count >= cv_json_get_integer(at.schema, "minContains", 1) &&
            count <= cv_json_get_integer(at.schema, "maxContains", count));
}

static bool assert_names(Assertion at)
{
    const char *key = NULL;
    json_t *member = NULL;

    json_object_foreach ((json_t *)at.value, key, member) {
        g_autoptr(json_t) name = json_string(key);

        if (!check(at.checker, at.argument, name, NULL))
            return false;
    }
    return true;
}

static const struct {
    const char *name;
    bool (*holds)(Assertion at);
} assertions[] = {
    {"type", assert_type},
    {"const", assert_const},
    {"enum", assert_enum},
    {"multipleOf", assert_multiple},
    {"pattern", assert_pattern},
    {"uniqueItems", assert_unique},
    {"anyOf", assert_any_of},
    {"oneOf", assert_one_of},
    {"not", assert_not},
    {"contains", assert_contains},
    {"propertyNames", assert_names},
};

/* Each keyword here limits a number, or the size of a value of another type. */
static const struct {
    const char *name;
    json_type type;
    int side; /* 1 for a lower bound, and -1 for an upper one */
    bool is_exclusive;
} bounds[] = {
    {"minimum", JSON_REAL, 1, false},         {"maximum", JSON_REAL, -1, false},
    {"exclusiveMinimum", JSON_REAL, 1, true}, {"exclusiveMaximum", JSON_REAL, -1, true},
    {"minLength", JSON_STRING, 1, false},     {"maxLength", JSON_STRING, -1, false},
    {"minItems", JSON_ARRAY, 1, false},       {"maxItems", JSON_ARRAY, -1, false},
    {"minProperties", JSON_OBJECT, 1, false}, {"maxProperties", JSON_OBJECT, -1, false},
};

/* Returns an owned number. The size of a string is in characters, which may be NUL. */
static json_t *measure(const json_t *value)
{
    const char *text = json_string_value(value);
    size_t size = json_array_size(value) + json_object_size(value);

    if (json_is_number(value))
        return json_incref((json_t *)value);
    for (size_t i = 0; i < json_string_length(value); i += (size_t)g_utf8_skip[(guchar)text[i]])
        size++;
    return json_integer((json_int_t)size);
}

static bool fail_keyword(const Checker *checker, const char *name, const json_t *argument,
                         GError **error)
{
    if (!error)
        return false;

    g_autofree char *wanted = cv_json_dump(argument);
    g_autofree char *quoted = cv_text_one_line(wanted, MAX_QUOTED_CHARACTERS);

    return cv_fail(error, "%s does not meet %s: %s", checker->path->str, name, quoted);
}

static bool check_assertions(Checker *checker, const json_t *schema, const json_t *value,
                             GError **error)
{
    json_type type = json_is_number(value) ? JSON_REAL : json_typeof(value);

    for (size_t i = 0; i < G_N_ELEMENTS(assertions); i++) {
        const json_t *argument = json_object_get(schema, assertions[i].name);

        if (argument && !assertions[i].holds((Assertion){checker, schema, argument, value}))
            return fail_keyword(checker, assertions[i].name, argument, error);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        const json_t *bound = json_object_get(schema, bounds[i].name);

        if (bounds[i].type != type || !json_is_number(bound))
            continue;

        g_autoptr(json_t) size = measure(value);
        int order = cv_json_compare_numbers(size, bound) * bounds[i].side;

        if (order < 0 || (order == 0 && bounds[i].is_exclusive))
            return fail_keyword(checker, bounds[i].name, bound, error);
    }
    return true;
}

static bool check_items(Checker *checker, const json_t *schema, const json_t *list, GError **error)
{
    const json_t *items = json_object_get(schema, "items");
    const json_t *first = json_is_array(items) ? items : json_object_get(schema, "prefixItems");
    const json_t *rest = json_is_array(items) ? json_object_get(schema, "additionalItems") : items;
    size_t length = checker->path->len;
    bool fits = true;

    for (size_t i = 0; fits && i < json_array_size(list); i++) {
        g_string_append_printf(checker->path, "[%zu]", i);
        fits = check(checker, i < json_array_size(first) ? json_array_get(first, i) : rest,
                     json_array_get(list, i), error);
        g_string_truncate(checker->path, length);
    }
    return fits;
}

static bool check_required(const Checker *checker, const json_t *names, const json_t *object,
                           GError **error)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *key = json_string_value(json_array_get(names, i));

        if (key && !json_object_get(object, key))
            return cv_fail(error, "%s.%s is required", checker->path->str, key);
    }
    return true;
}

static bool check_member(Checker *checker, const json_t *schema, const char *key,
                         const json_t *member, GError **error)
{
    const json_t *own = json_object_get(json_object_get(schema, "properties"), key);
    bool is_covered = own != NULL;
    const char *pattern = NULL;
    json_t *patterned = NULL;

    json_object_foreach (json_object_get(schema, "patternProperties"), pattern, patterned) {
        if (!matches(checker, pattern, key, strlen(key)))
            continue;
        if (!check(checker, patterned, member, error))
            return false;
        is_covered = true;
    }
    return check(checker, is_covered ? own : json_object_get(schema, "additionalProperties"),
                 member, error);
}

static bool check_dependencies(Checker *checker, const json_t *schema, const char *key,
                               const json_t *object, GError **error)
{
    static const char *const keywords[] = {"dependentRequired", "dependentSchemas", "dependencies"};

    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        const json_t *need = json_object_get(json_object_get(schema, keywords[i]), key);

        if (json_is_array(need) ? !check_required(checker, need, object, error)
                                : !check(checker, need, object, error))
            return false;
    }
    return true;
}

static bool check_members(Checker *checker, const json_t *schema, const json_t *object,
                          GError **error)
{
    size_t length = checker->path->len;
    const char *key = NULL;
    json_t *member = NULL;

    if (!check_required(checker, json_object_get(schema, "required"), object, error))
        return false;
    json_object_foreach ((json_t *)object, key, member) {
        g_string_append_printf(checker->path, ".%s", key);

        bool fits = check_member(checker, schema, key, member, error);

        g_string_truncate(checker->path, length);
        if (!fits || !check_dependencies(checker, schema, key, object, error))
            return false;
    }
    return true;
}

static bool check_reference(Checker *checker, const char *reference, const json_t *value,
                            GError **error)
{
    const json_t *target = cv_json_schema_resolve(checker->root, reference);

    if (!target)
        checker->obstacle = "a $ref of the schema leads nowhere";
    return check(checker, target, value, error);
}

static bool check_keywords(Checker *checker, const json_t *schema, const json_t *value,
                           GError **error)
{
    const char *reference = cv_json_get_text(schema, "$ref");
    const json_t *all = json_object_get(schema, "allOf");
    const json_t *condition = json_object_get(schema, "if");

    if (reference && !check_reference(checker, reference, value, error))
        return false;
    if (reference && checker->ref_stands_alone)
        return true;
    if (!check_assertions(checker, schema, value, error) ||
        !check_items(checker, schema, value, error) ||
        (json_is_object(value) && !check_members(checker, schema, value, error)))
        return false;
    for (size_t i = 0; i < json_array_size(all); i++) {
        if (!check(checker, json_array_get(all, i), value, error))
            return false;
    }
    if (!condition)
        return true;

    const char *branch = check(checker, condition, value, NULL) ? "then" : "else";

    return check(checker, json_object_get(schema, branch), value, error);
}

/* Once `obstacle` is set, the result of this function is meaningless. */
static bool check(Checker *checker, const json_t *schema, const json_t *value, GError **error)
{
    if (!json_is_object(schema))
        return !json_is_false(schema) || cv_fail(error, "%s is not allowed", checker->path->str);
    if (!checker->obstacle && (checker->depth >= MAX_DEPTH || ++checker->steps > MAX_STEPS))
        checker->obstacle = "it is too large or too deeply nested";
    if (checker->obstacle)
        return true;
    checker->depth++;

    bool fits = check_keywords(checker, schema, value, error);

    checker->depth--;
    return fits;
}

bool cv_json_schema_check_part(const json_t *root, const json_t *part, const json_t *value,
                               GError **error)
{
    const char *dialect = cv_json_get_text(root, "$schema");
    g_autoptr(GHashTable) patterns =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_regex_unref);
    g_autoptr(GString) path = g_string_new("$");
    Checker checker = {.root = root,
                       .ref_stands_alone = dialect && strstr(dialect, "/draft-0"),
                       .patterns = patterns,
                       .path = path};
    bool fits = check(&checker, part, value, error);

    if (!checker.obstacle)
        return fits;
    g_clear_error(error);
    return cv_fail(error, "$ cannot be checked: %s", checker.obstacle);
}

bool cv_json_schema_check(const json_t *schema, const json_t *value, GError **error)
{
    return cv_json_schema_check_part(schema, schema, value, error);
}
