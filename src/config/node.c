#include "config/node.h"

#include <math.h>
#include <string.h>

size_t cv_node_count(const CvNode *node)
{
    return node && node->values ? node->values->len : 0;
}

const CvNode *cv_node_at(const CvNode *node, size_t index)
{
    return index < cv_node_count(node) ? node->values->pdata[index] : NULL;
}

const CvNode *cv_node_key_at(const CvNode *map, size_t index)
{
    return map->keys->pdata[index];
}

const CvNode *cv_node_get(const CvNode *map, const char *key)
{
    if (!map || map->kind != CV_NODE_MAP)
        return NULL;
    for (size_t i = 0; i < cv_node_count(map); i++) {
        const CvNode *value = cv_node_at(map, i);

        if (strcmp(cv_node_key_at(map, i)->text, key) == 0)
            return value->kind == CV_NODE_NULL ? NULL : value;
    }
    return NULL;
}

const char *cv_node_text(const CvNode *node)
{
    return node && node->kind == CV_NODE_SCALAR ? node->text : NULL;
}

const char *cv_node_get_text(const CvNode *map, const char *key)
{
    return cv_node_text(cv_node_get(map, key));
}

bool cv_node_to_boolean(const CvNode *node, bool *value)
{
    static const struct {
        const char *word;
        bool value;
    } spellings[] = {
        {"true", true},   {"yes", true}, {"on", true},
        {"false", false}, {"no", false}, {"off", false},
    };
    const char *text = cv_node_text(node);

    for (size_t i = 0; text && i < G_N_ELEMENTS(spellings); i++) {
        if (g_ascii_strcasecmp(text, spellings[i].word) == 0) {
            *value = spellings[i].value;
            return true;
        }
    }
    return false;
}

bool cv_node_to_number(const CvNode *node, double *value)
{
    if (!cv_node_text(node))
        return false;

    g_autoptr(GString) digits = g_string_new(node->text);
    char *end = NULL;

    g_string_replace(digits, "_", "", 0); /* 200_000 */

    double number = g_ascii_strtod(digits->str, &end);

    if (end == digits->str || *end != '\0' || !isfinite(number))
        return false;
    *value = number;
    return true;
}

bool cv_node_boolean(const CvNode *node, bool fallback)
{
    cv_node_to_boolean(node, &fallback);
    return fallback;
}

double cv_node_number(const CvNode *node, double fallback)
{
    cv_node_to_number(node, &fallback);
    return fallback;
}

GPtrArray *cv_node_names(const CvNode *node)
{
    GPtrArray *names = g_ptr_array_new();

    for (size_t i = 0; i < cv_node_count(node); i++) {
        const CvNode *name = node->keys ? cv_node_key_at(node, i) : cv_node_at(node, i);

        if (cv_node_text(name))
            g_ptr_array_add(names, name->text);
    }
    return names;
}

/* Reads the booleans and numbers that YAML can spell and JSON cannot, or returns NULL. Digits after
 * a leading 0 stay text, as the versions of YAML disagree on them. */
static json_t *read_yaml_spelling(const CvNode *node)
{
    static const char *const booleans[] = {"True", "TRUE", "False", "FALSE", NULL};
    gint64 integer = 0;

    if (g_strv_contains(booleans, node->text))
        return json_boolean(cv_node_boolean(node, false));
    if (node->text[0] == '+' && node->text[1] != '0' &&
        g_ascii_string_to_signed(node->text, 10, 0, G_MAXINT64, &integer, NULL))
        return json_integer(integer);
    if (strspn(node->text, "+-.0123456789") == strlen(node->text) && strchr(node->text, '.'))
        return json_real(cv_node_number(node, NAN)); /* which is NULL for NAN */
    return NULL;
}

static json_t *scalar_to_json(const CvNode *node)
{
    if (node->is_quoted)
        return cv_json_text(node->text);

    g_autoptr(json_t) typed = cv_json_parse(node->text, strlen(node->text), NULL);

    if (json_is_number(typed) || json_is_boolean(typed))
        return g_steal_pointer(&typed);

    json_t *respelled = read_yaml_spelling(node);

    return respelled ? respelled : cv_json_text(node->text);
}

json_t *cv_node_to_json(const CvNode *node)
{
    if (!node || node->kind == CV_NODE_NULL)
        return json_null();
    if (node->kind == CV_NODE_SCALAR)
        return scalar_to_json(node);

    json_t *container = node->kind == CV_NODE_MAP ? json_object() : json_array();

    for (size_t i = 0; i < cv_node_count(node); i++) {
        json_t *value = cv_node_to_json(cv_node_at(node, i));

        if (node->kind == CV_NODE_MAP)
            json_object_set_new(container, cv_node_key_at(node, i)->text, value);
        else
            json_array_append_new(container, value);
    }
    return container;
}
