#include "config/schema.h"

#include <math.h>

#include "base/duration.h"
#include "base/names.h"
#include "base/text.h"

enum {
    MAX_SHOWN_CHARACTERS = 40
};

const CvShape cv_shape_text = {.kind = CV_SHAPE_TEXT};
const CvShape cv_shape_text_list = {.kind = CV_SHAPE_LIST, .item = &cv_shape_text};
const CvShape cv_shape_text_or_list = {.kind = CV_SHAPE_ONE_OR_LIST, .item = &cv_shape_text};
const CvShape cv_shape_boolean = {.kind = CV_SHAPE_BOOLEAN};
const CvShape cv_shape_count = {.kind = CV_SHAPE_INTEGER, .minimum = 0, .maximum = 1e9};
const CvShape cv_shape_duration = {.kind = CV_SHAPE_DURATION};

void cv_report_unknown(CvDiagnostics *diagnostics, CvPosition position, const char *what,
                       const char *name, const GPtrArray *known)
{
    g_autofree char *hint = cv_names_hint(known, name);

    cv_report_error(diagnostics, position, "unknown %s '%s'%s", what, name, hint);
}

static void report_mismatch(const CvNode *node, const char *name, const char *expected,
                            CvDiagnostics *diagnostics)
{
    /* A file of the wrong sort, such as .env, is one long scalar that may hold a key. */
    if (node->text && g_regex_match_simple("^(export )?\\w+ ?=", node->text, 0, 0)) {
        cv_report_error(diagnostics, node->position, "'%s' must be %s", name, expected);
        return;
    }
    if (!node->text) {
        cv_report_error(diagnostics, node->position, "'%s' must be %s, not a %s", name, expected,
                        node->kind == CV_NODE_MAP ? "mapping" : "list");
        return;
    }

    g_autofree char *found = cv_text_one_line(node->text, MAX_SHOWN_CHARACTERS);

    cv_report_error(diagnostics, node->position, "'%s' must be %s, not '%s'", name, expected,
                    found);
}

static void check_number(const CvNode *node, const CvShape *shape, const char *name,
                         CvDiagnostics *diagnostics)
{
    bool whole = shape->kind == CV_SHAPE_INTEGER;
    double value = 0;

    if (cv_node_to_number(node, &value) && (!whole || floor(value) == value) &&
        value >= shape->minimum && value <= shape->maximum)
        return;

    g_autofree char *expected = g_strdup_printf(
        "a %snumber from %.0f to %.0f", whole ? "whole " : "", shape->minimum, shape->maximum);

    report_mismatch(node, name, expected, diagnostics);
}

static void check_choice(const CvNode *node, const CvShape *shape, const char *name,
                         CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();

    if (g_strv_contains(shape->choices, node->text))
        return;
    for (const char *const *choice = shape->choices; *choice; choice++)
        g_ptr_array_add(known, (char *)*choice);
    cv_report_unknown(diagnostics, node->position, name, node->text, known);
}

static void check_items(const CvNode *node, const CvShape *shape, const char *name,
                        CvDiagnostics *diagnostics)
{
    g_autofree char *item_name = g_strdup_printf("%s[]", name);

    for (size_t i = 0; i < cv_node_count(node); i++) {
        const CvNode *item = cv_node_at(node, i);

        if (node->keys)
            cv_schema_check(item, shape->item, cv_node_key_at(node, i)->text, diagnostics);
        else if (item->kind != CV_NODE_NULL)
            cv_schema_check(item, shape->item, item_name, diagnostics);
        else if (item->text[0]) /* "~" in a list of paths surely meant the home folder */
            cv_report_error(diagnostics, item->position,
                            "YAML reads a bare %s as nothing; put it in quotes", item->text);
    }
}

GPtrArray *cv_schema_rows(const CvKey *table)
{
    GPtrArray *rows = g_ptr_array_new();

    for (const CvKey *row = table; row->name || row->shape;) {
        if (row->name)
            g_ptr_array_add(rows, (CvKey *)row);
        row = row->name ? row + 1 : row->shape->keys;
    }
    return rows;
}

static bool asks_for_nothing(const CvNode *value)
{
    return value->kind == CV_NODE_NULL || !cv_node_boolean(value, true) ||
           (value->values && cv_node_count(value) == 0);
}

static void check_entry(const CvKey *row, const CvNode *key, const CvNode *value,
                        CvDiagnostics *diagnostics)
{
    if (row->use == CV_KEY_LACKING && !asks_for_nothing(value))
        cv_report_lack(diagnostics, key->position, "'%s'", row->name);
    if (row->use == CV_KEY_LACKING_GUARD && !asks_for_nothing(value))
        cv_report_error(diagnostics, key->position,
                        "covey does not support '%s', and a run without it would be less safe; "
                        "remove it to run anyway",
                        row->name);
    if (value->kind != CV_NODE_NULL)
        cv_schema_check(value, row->shape, row->name, diagnostics);
}

/* Returns the known name that the key is probably a misspelling of, if any. */
static const char *report_stray_key(const CvNode *key, const CvShape *shape, const GPtrArray *names,
                                    CvDiagnostics *diagnostics)
{
    const char *nearest = cv_names_nearest(names, key->text);

    if (shape->is_open && !nearest)
        cv_report_lack(diagnostics, key->position, "'%s'", key->text);
    else
        cv_report_unknown(diagnostics, key->position, "key", key->text, names);
    return nearest;
}

static void check_object(const CvNode *node, const CvShape *shape, const char *name,
                         CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) rows = cv_schema_rows(shape->keys);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) misspelt = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < rows->len; i++)
        g_ptr_array_add(names, (char *)((const CvKey *)rows->pdata[i])->name);
    for (size_t i = 0; i < cv_node_count(node); i++) {
        const CvNode *key = cv_node_key_at(node, i);
        guint row = 0;

        if (g_ptr_array_find_with_equal_func(names, key->text, g_str_equal, &row))
            check_entry(rows->pdata[row], key, cv_node_at(node, i), diagnostics);
        else
            g_hash_table_add(misspelt, (char *)report_stray_key(key, shape, names, diagnostics));
    }
    for (guint i = 0; i < rows->len; i++) {
        const CvKey *row = rows->pdata[i];

        if (row->use == CV_KEY_REQUIRED && !cv_node_get(node, row->name) &&
            !g_hash_table_contains(misspelt, row->name))
            cv_report_error(diagnostics, node->position, "%s needs '%s'", name, row->name);
    }
}

/* Returns what was expected if the node is of the wrong kind, else NULL. */
static const char *expected_kind(const CvNode *node, const CvShape *shape)
{
    const char *text = cv_node_text(node);
    bool flag = false;
    uint64_t milliseconds = 0;

    switch (shape->kind) {
    case CV_SHAPE_TEXT:
    case CV_SHAPE_CHOICE:
        return node->text ? NULL : "text";
    case CV_SHAPE_BOOLEAN:
        return cv_node_to_boolean(node, &flag) ? NULL : "true or false";
    case CV_SHAPE_DURATION:
        return text && cv_duration_parse(text, &milliseconds, NULL) ? NULL : "a duration like 30s";
    case CV_SHAPE_LIST:
        return node->kind == CV_NODE_LIST ? NULL : "a list";
    case CV_SHAPE_MAP:
    case CV_SHAPE_OBJECT:
        return node->kind == CV_NODE_MAP || node->kind == CV_NODE_NULL ? NULL : "a mapping";
    case CV_SHAPE_INTEGER:
    case CV_SHAPE_NUMBER:
    case CV_SHAPE_ONE_OR_LIST:
    case CV_SHAPE_EITHER:
        break;
    }
    return NULL;
}

void cv_schema_check(const CvNode *node, const CvShape *shape, const char *name,
                     CvDiagnostics *diagnostics)
{
    if (!shape)
        return;

    const char *expected = expected_kind(node, shape);

    if (expected)
        report_mismatch(node, name, expected, diagnostics);
    else if (shape->kind == CV_SHAPE_INTEGER || shape->kind == CV_SHAPE_NUMBER)
        check_number(node, shape, name, diagnostics);
    else if (shape->kind == CV_SHAPE_CHOICE)
        check_choice(node, shape, name, diagnostics);
    else if (shape->kind == CV_SHAPE_OBJECT)
        check_object(node, shape, name, diagnostics);
    else if (shape->kind == CV_SHAPE_EITHER)
        cv_schema_check(node, expected_kind(node, shape->other) ? shape->item : shape->other, name,
                        diagnostics);
    else if (shape->kind == CV_SHAPE_ONE_OR_LIST && node->kind != CV_NODE_LIST)
        cv_schema_check(node, shape->item, name, diagnostics);
    else
        check_items(node, shape, name, diagnostics);
}
