#include "config/flavors.h"

#include <string.h>

#include "base/names.h"
#include "config/edit.h"

typedef struct {
    CvDocument *document;
    CvDiagnostics *diagnostics;
} Patcher;

/* A mapping matches any mapping that holds all its entries. */
static bool matches(const CvNode *node, const CvNode *pattern)
{
    if (!node || node->kind != pattern->kind)
        return !node && pattern->kind == CV_NODE_NULL;
    if (pattern->text)
        return strcmp(node->text, pattern->text) == 0;
    if (!pattern->keys && cv_node_count(node) != cv_node_count(pattern))
        return false;
    for (size_t i = 0; i < cv_node_count(pattern); i++) {
        const CvNode *part = pattern->keys ? cv_node_get(node, cv_node_key_at(pattern, i)->text)
                                           : cv_node_at(node, i);

        if (!matches(part, cv_node_at(pattern, i)))
            return false;
    }
    return true;
}

static bool matches_any(const CvNode *node, const CvNode *patterns)
{
    for (size_t i = 0; i < cv_node_count(patterns); i++) {
        if (matches(node, cv_node_at(patterns, i)))
            return true;
    }
    return false;
}

static const CvNode *without(Patcher *patcher, const CvNode *base, const CvNode *patterns)
{
    CvNode *rest = cv_edit_copy(patcher->document, NULL, base->kind, base->position);

    for (size_t i = 0; i < cv_node_count(base); i++) {
        if (matches_any(base->keys ? cv_node_key_at(base, i) : cv_node_at(base, i), patterns))
            continue;
        if (base->keys)
            cv_edit_set(rest, cv_node_key_at(base, i), cv_node_at(base, i));
        else
            cv_edit_append(rest, cv_node_at(base, i));
    }
    return rest;
}

/* Text becomes the first item, so that an instruction can be added to. */
static const CvNode *extended(Patcher *patcher, const CvNode *base, const CvNode *items)
{
    CvNode *list = cv_edit_copy(patcher->document, base, CV_NODE_LIST, items->position);

    if (cv_node_text(base))
        cv_edit_append(list, base);
    for (size_t i = 0; i < cv_node_count(items); i++)
        cv_edit_append(list, cv_node_at(items, i));
    return list;
}

/* `key` is "name+", which adds `items`, or "name-", which takes out what matches one of them. */
static void change_items(Patcher *patcher, CvNode *map, const CvNode *key, const CvNode *items)
{
    g_autofree char *text = g_strndup(key->text, strlen(key->text) - 1);
    const CvNode *name = cv_edit_text(patcher->document, text, key->position);
    const CvNode *base = cv_node_get(map, text);
    bool adds = g_str_has_suffix(key->text, "+");

    if (items->kind != CV_NODE_LIST)
        cv_report_error(patcher->diagnostics, items->position, "'%s' must be a list", key->text);
    else if (base && base->kind == (adds ? CV_NODE_MAP : CV_NODE_SCALAR))
        cv_report_error(patcher->diagnostics, key->position, "'%s' is not a list; leave out the %c",
                        text, adds ? '+' : '-');
    else if (adds)
        cv_edit_set(map, name, extended(patcher, base, items));
    else if (base)
        cv_edit_set(map, name, without(patcher, base, items));
}

static const CvNode *patched(Patcher *patcher, const CvNode *base, const CvNode *patch)
{
    if (patch->kind != CV_NODE_MAP)
        return patch;

    CvNode *map = cv_edit_copy(patcher->document, base, CV_NODE_MAP, patch->position);

    for (size_t i = 0; i < cv_node_count(patch); i++) {
        const CvNode *key = cv_node_key_at(patch, i);
        const CvNode *value = cv_node_at(patch, i);

        if (g_str_has_suffix(key->text, "+") || g_str_has_suffix(key->text, "-"))
            change_items(patcher, map, key, value);
        else if (value->kind == CV_NODE_NULL)
            cv_edit_remove(map, key->text);
        else
            cv_edit_set(map, key, patched(patcher, cv_node_get(map, key->text), value));
    }
    return map;
}

/* An unknown flavor is not an error, as one flag may be given to many files and suit only some. */
static void warn_if_unknown(const CvNode *flavors, const char *name, CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) known = cv_node_names(flavors);
    g_autofree char *hint = cv_names_hint(known, name);

    if (!cv_names_contain(known, name))
        cv_report_warning(diagnostics, (CvPosition){.source = "--flavor"},
                          "the file has no flavor '%s'%s", name, hint);
}

void cv_flavors_apply(CvDocument *document, const char *const *names, CvDiagnostics *diagnostics)
{
    const CvNode *flavors = cv_node_get(cv_document_root(document), "flavors");
    Patcher patcher = {document, diagnostics};

    for (; names && *names; names++) {
        const CvNode *patch = cv_node_get(flavors, *names);

        warn_if_unknown(flavors, *names, diagnostics);
        if (patch && patch->kind == CV_NODE_MAP)
            cv_document_set_root(document, patched(&patcher, cv_document_root(document), patch));
    }
}
