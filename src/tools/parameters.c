#include "tools/parameters.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "tools/argument_repair.h"

static bool check_object(const CvParameter *table, json_t *object, GError **error);

static json_t *type_schema(const CvParameter *parameter)
{
    switch (parameter->type) {
    case CV_PARAMETER_TEXT_LIST:
    case CV_PARAMETER_PATH_LIST:
        return json_pack("{ss s{ss}}", "type", "array", "items", "type", "string");
    case CV_PARAMETER_OBJECT_LIST:
        return json_pack("{ss so}", "type", "array", "items",
                         cv_parameters_schema(parameter->fields));
    case CV_PARAMETER_COUNT:
        return json_pack("{ss}", "type", "integer");
    case CV_PARAMETER_AMOUNT:
        return json_pack("{ss}", "type", "number");
    case CV_PARAMETER_BOOLEAN:
        return json_pack("{ss}", "type", "boolean");
    case CV_PARAMETER_OBJECT:
        return json_pack("{ss}", "type", "object");
    case CV_PARAMETER_TEXT:
    case CV_PARAMETER_PATH:
        break;
    }
    return json_pack("{ss}", "type", "string");
}

static GPtrArray *list_choices(const CvParameter *parameter)
{
    GPtrArray *choices = g_ptr_array_new();

    for (const char *const *choice = parameter->choices; choice && *choice; choice++)
        g_ptr_array_add(choices, (char *)*choice);
    return choices;
}

json_t *cv_parameters_schema(const CvParameter *table)
{
    json_t *properties = json_object();
    json_t *required = json_array();

    for (const CvParameter *parameter = table; parameter->name; parameter++) {
        json_t *property = type_schema(parameter);
        g_autoptr(GPtrArray) choices = list_choices(parameter);

        if (choices->len > 0)
            json_object_set_new(property, "enum", cv_json_texts(choices));
        cv_json_set_text(property, "description", parameter->description);
        json_object_set_new(properties, parameter->name, property);
        if (parameter->is_required)
            json_array_append_new(required, json_string(parameter->name));
    }
    return json_pack("{ss so so}", "type", "object", "properties", properties, "required",
                     required);
}

static bool check_text(const char *name, const json_t *value, GError **error)
{
    if (!json_is_string(value))
        return cv_fail(error, "'%s' must be a string", name);
    if (cv_json_has_nul(value))
        return cv_fail(error, "'%s' must not hold a NUL character", name);
    return true;
}

static bool check_choice(const CvParameter *parameter, const char *value, GError **error)
{
    if (!parameter->choices || g_strv_contains(parameter->choices, value))
        return true;

    g_autoptr(GPtrArray) choices = list_choices(parameter);
    g_autofree char *names = cv_names_join(choices);

    return cv_fail(error, "'%s' must be one of: %s", parameter->name, names);
}

static bool fail_as_no_list(const CvParameter *parameter, GError **error)
{
    return cv_fail(error, "'%s' must be an array of %s", parameter->name,
                   parameter->type == CV_PARAMETER_OBJECT_LIST ? "objects" : "strings");
}

static bool check_item(const CvParameter *parameter, json_t *item, GError **error)
{
    bool wants_objects = parameter->type == CV_PARAMETER_OBJECT_LIST;

    if (wants_objects && json_is_object(item))
        return check_object(parameter->fields, item, error);
    if (!wants_objects && json_is_string(item))
        return check_text(parameter->name, item, error);
    return fail_as_no_list(parameter, error);
}

static bool check_list(const CvParameter *parameter, const json_t *list, GError **error)
{
    if (!json_is_array(list))
        return fail_as_no_list(parameter, error);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!check_item(parameter, json_array_get(list, i), error))
            return false;
    }
    if (parameter->is_required && json_array_size(list) == 0)
        return cv_fail(error, "'%s' must not be empty", parameter->name);
    return true;
}

static bool check_value(const CvParameter *parameter, const json_t *value, GError **error)
{
    double number = json_number_value(value);

    switch (parameter->type) {
    case CV_PARAMETER_TEXT:
    case CV_PARAMETER_PATH:
        return check_text(parameter->name, value, error) &&
               check_choice(parameter, json_string_value(value), error);
    case CV_PARAMETER_OBJECT:
        return json_is_object(value) || cv_fail(error, "'%s' must be an object", parameter->name);
    case CV_PARAMETER_COUNT:
        return (json_is_number(value) && number >= 0 && floor(number) == number) ||
               cv_fail(error, "'%s' must be a whole number that is not negative", parameter->name);
    case CV_PARAMETER_AMOUNT:
        return (json_is_number(value) && number >= 0) ||
               cv_fail(error, "'%s' must be a number that is not negative", parameter->name);
    case CV_PARAMETER_BOOLEAN:
        return json_is_boolean(value) ||
               cv_fail(error, "'%s' must be true or false", parameter->name);
    case CV_PARAMETER_TEXT_LIST:
    case CV_PARAMETER_PATH_LIST:
    case CV_PARAMETER_OBJECT_LIST:
        break;
    }
    return check_list(parameter, value, error);
}

static void drop_empty_items(json_t *list)
{
    for (size_t i = json_array_size(list); i-- > 0;) {
        if (cv_argument_is_empty(json_array_get(list, i)))
            json_array_remove(list, i);
    }
}

static void normalise(const CvParameter *parameter, json_t *object)
{
    json_t *aliased = parameter->alias ? json_object_get(object, parameter->alias) : NULL;
    const json_t *own = json_object_get(object, parameter->name);

    if (aliased && (!own || json_is_null(own) ||
                    (cv_argument_is_empty(own) && !cv_argument_is_empty(aliased))))
        json_object_set(object, parameter->name, aliased);
    if (aliased)
        json_object_del(object, parameter->alias);
    own = json_object_get(object, parameter->name);
    if (json_is_null(own) || (!parameter->is_required && cv_argument_is_filler(own)))
        json_object_del(object, parameter->name);
    else if (!parameter->is_required)
        drop_empty_items(json_object_get(object, parameter->name));
}

/* An unknown argument is refused, or the model would believe that it had taken effect. */
static bool check_for_strays(const CvParameter *table, json_t *object, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *key = NULL;
    json_t *value = NULL;

    for (const CvParameter *parameter = table; parameter->name; parameter++)
        g_ptr_array_add(names, (char *)parameter->name);
    json_object_foreach (object, key, value) {
        if (cv_argument_is_filler(value) || json_is_false(value) || cv_names_contain(names, key))
            continue;

        g_autofree char *hint = cv_names_hint(names, key);

        return cv_fail(error, "unknown parameter '%s'%s", key, hint);
    }
    return true;
}

static bool check_object(const CvParameter *table, json_t *object, GError **error)
{
    const CvParameter *missing = NULL;

    for (const CvParameter *parameter = table; parameter->name; parameter++) {
        normalise(parameter, object);

        const json_t *value = json_object_get(object, parameter->name);

        if (value && !check_value(parameter, value, error))
            return false;
        if (!value && parameter->is_required && !missing)
            missing = parameter;
    }
    if (!check_for_strays(table, object, error))
        return false;
    return !missing || cv_fail(error, "'%s' is required", missing->name);
}

static bool check_arguments(const CvParameter *table, json_t *arguments, GError **error)
{
    g_autoptr(json_t) schema = cv_parameters_schema(table);

    cv_arguments_repair(schema, arguments);
    return check_object(table, arguments, error);
}

/* Some servers encode the arguments twice. */
static json_t *parse_arguments(const char *text, GError **error)
{
    g_autoptr(json_t) value = cv_json_parse(text, strlen(text), error);

    if (json_is_string(value))
        return cv_json_parse(json_string_value(value), json_string_length(value), error);
    return g_steal_pointer(&value);
}

json_t *cv_parameters_parse(const CvParameter *table, const char *text, GError **error)
{
    g_autoptr(json_t) arguments = parse_arguments(text, error);

    if (!arguments)
        g_prefix_error(error, "they are not valid JSON: ");
    else if (!json_is_object(arguments))
        cv_fail(error, "they must be a JSON object");
    else if (!table || check_arguments(table, arguments, error))
        return g_steal_pointer(&arguments);
    return NULL;
}

const CvParameter *cv_parameters_find_path(const CvParameter *table)
{
    for (; table && table->name; table++) {
        if (table->type == CV_PARAMETER_PATH || table->type == CV_PARAMETER_PATH_LIST)
            return table;
    }
    return NULL;
}
