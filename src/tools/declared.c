#include "tools/declared.h"

#include <string.h>

#include "base/error.h"
#include "base/json_schema.h"
#include "base/names.h"
#include "tools/argument_repair.h"
#include "tools/toolset_keys.h"

void cv_declared_check(const CvNode *name, const CvNode *declaration, CvDiagnostics *diagnostics)
{
    const CvNode *required = cv_node_get(declaration, "required");
    g_autoptr(GPtrArray) declared = cv_node_names(cv_node_get(declaration, "args"));

    if (cv_node_text(name) && !g_regex_match_simple("^[\\w-]{1,64}\\z", name->text, G_REGEX_RAW, 0))
        cv_report_error(diagnostics, name->position,
                        "a tool's name must be 1 to 64 letters, digits, '_' or '-', not '%s'",
                        name->text);
    for (size_t i = 0; i < cv_node_count(required); i++) {
        const CvNode *item = cv_node_at(required, i);

        if (cv_node_text(item) && !cv_names_contain(declared, item->text))
            cv_report_unknown(diagnostics, item->position, "argument", item->text, declared);
    }
}

void cv_declared_each(const CvNode *options,
                      void (*visit)(const char *name, const CvNode *arguments, void *user),
                      void *user)
{
    const CvNode *scripts = cv_node_get(options, "shell");
    const CvNode *api = cv_node_get(options, "api_config");

    for (size_t i = 0; scripts && scripts->keys && i < cv_node_count(scripts); i++)
        visit(cv_node_key_at(scripts, i)->text, cv_node_get(cv_node_at(scripts, i), "args"), user);
    if (cv_node_get_text(api, "name"))
        visit(cv_node_get_text(api, "name"), cv_node_get(api, "args"), user);
}

static void add_name(const char *name, const CvNode *arguments G_GNUC_UNUSED, void *names)
{
    g_ptr_array_add(names, (char *)name);
}

void cv_declared_check_listed(const CvNode *options, CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    cv_declared_each(options, add_name, names);
    cv_toolset_check_listed(options, names, diagnostics);
}

json_t *cv_declared_schema(const CvNode *declaration)
{
    const CvNode *arguments = cv_node_get(declaration, "args");
    g_autoptr(GPtrArray) required = cv_node_names(cv_node_get(declaration, "required"));
    json_t *properties = json_object();

    for (size_t i = 0; i < cv_node_count(arguments); i++) {
        const CvNode *written = cv_node_at(arguments, i);
        json_t *property = written->kind == CV_NODE_MAP ? cv_node_to_json(written) : json_object();

        if (!cv_node_get(written, "type") && !cv_node_get(written, "anyOf") &&
            !cv_node_get(written, "oneOf"))
            cv_json_set_text(property, "type", "string");
        json_object_set_new(properties, cv_node_key_at(arguments, i)->text, property);
    }
    return json_pack("{ss so so}", "type", "object", "properties", properties, "required",
                     cv_json_texts(required));
}

char *cv_declared_text(const json_t *value)
{
    return json_is_string(value) ? g_strdup(json_string_value(value)) : cv_json_dump(value);
}

/* Choices are compared as text, since YAML reads 1 and 2 as numbers even if the type is string. */
static bool check_choice(const char *name, const json_t *choices, const json_t *value,
                         GError **error)
{
    g_autofree char *text = cv_declared_text(value);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < json_array_size(choices); i++)
        g_ptr_array_add(texts, cv_declared_text(json_array_get(choices, i)));
    if (texts->len == 0 || cv_names_contain(texts, text))
        return true;

    g_autofree char *names = cv_names_join(texts);

    return cv_fail(error, "'%s' must be one of: %s", name, names);
}

static bool fail_as_unknown(json_t *properties, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *known = NULL;
    json_t *property = NULL;

    json_object_foreach (properties, known, property)
        g_ptr_array_add(names, (char *)known);

    g_autofree char *hint = cv_names_hint(names, name);

    return cv_fail(error, "unknown parameter '%s'%s", name, hint);
}

static bool check_argument(json_t *properties, const char *name, const json_t *value,
                           GError **error)
{
    json_t *property = json_object_get(properties, name);
    const char *type = cv_json_get_text(property, "type");
    g_autoptr(json_t) only_type = json_pack("{ss*}", "type", type);
    g_autoptr(json_t) without_choices = json_copy(property);
    g_autoptr(GError) mismatch = NULL;

    if (!property)
        return fail_as_unknown(properties, name, error);
    if (!cv_json_schema_check(only_type, value, NULL))
        return cv_fail(error, "'%s' must be of the type %s", name, type);
    json_object_del(without_choices, "enum");
    /* The message starts with a path, in which $ stands for the whole value. */
    if (!cv_json_schema_check(without_choices, value, &mismatch))
        return cv_fail(error, "'%s'%s", name, mismatch->message + strlen("$"));
    if (cv_json_has_nul(value))
        return cv_fail(error, "'%s' must not hold a NUL character", name);
    return check_choice(name, json_object_get(property, "enum"), value, error);
}

static bool is_absent(const json_t *schema, const char *name, const json_t *value)
{
    const json_t *required = json_object_get(schema, "required");

    if (!json_object_get(json_object_get(schema, "properties"), name))
        return cv_argument_is_filler(value) || json_is_false(value);
    return cv_json_lists(required, name) ? json_is_null(value) : cv_argument_is_empty(value);
}

static bool check_arguments(const json_t *schema, json_t *arguments, GError **error)
{
    const json_t *required = json_object_get(schema, "required");
    json_t *properties = json_object_get(schema, "properties");
    const char *name = NULL;
    json_t *value = NULL;
    void *position = NULL;

    json_object_foreach_safe (arguments, position, name, value) {
        if (is_absent(schema, name, value))
            json_object_del(arguments, name);
        else if (!check_argument(properties, name, value, error))
            return false;
    }
    for (size_t i = 0; i < json_array_size(required); i++) {
        name = json_string_value(json_array_get(required, i));
        if (!json_object_get(arguments, name))
            return cv_fail(error, "'%s' is required", name);
    }
    return true;
}

bool cv_declared_accept(CvInvocation *invocation)
{
    g_autoptr(GError) error = NULL;

    if (check_arguments(invocation->tool->schema, invocation->arguments, &error))
        return true;
    cv_invocation_fail(invocation, "Invalid arguments for %s: %s", invocation->tool->name,
                       error->message);
    return false;
}
