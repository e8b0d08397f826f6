#include "config/edit.h"

#include <string.h>

CvNode *cv_edit_text(CvDocument *document, const char *text, CvPosition position)
{
    CvNode *node = cv_document_add(document, CV_NODE_SCALAR, position);

    node->text = g_strdup(text);
    node->is_quoted = true;
    return node;
}

CvNode *cv_edit_copy(CvDocument *document, const CvNode *original, CvNodeKind kind,
                     CvPosition position)
{
    CvNode *copy = cv_document_add(document, kind, original ? original->position : position);
    bool has_entries = original && original->kind == kind;

    copy->values = has_entries ? g_ptr_array_copy(original->values, NULL, NULL) : g_ptr_array_new();
    if (kind == CV_NODE_MAP)
        copy->keys = has_entries ? g_ptr_array_copy(original->keys, NULL, NULL) : g_ptr_array_new();
    return copy;
}

void cv_edit_append(CvNode *list, const CvNode *item)
{
    g_ptr_array_add(list->values, (CvNode *)item);
}

/* Returns the number of entries if there is no such key. */
static guint index_of(const CvNode *map, const char *key)
{
    guint index = 0;

    while (index < map->keys->len && strcmp(cv_node_key_at(map, index)->text, key) != 0)
        index++;
    return index;
}

void cv_edit_set(CvNode *map, const CvNode *key, const CvNode *value)
{
    guint index = index_of(map, key->text);

    if (index < map->keys->len) {
        map->values->pdata[index] = (CvNode *)value;
        return;
    }
    g_ptr_array_add(map->keys, (CvNode *)key);
    g_ptr_array_add(map->values, (CvNode *)value);
}

void cv_edit_put(CvDocument *document, CvNode *map, const char *key, const CvNode *value)
{
    cv_edit_set(map, cv_edit_text(document, key, value->position), value);
}

void cv_edit_remove(CvNode *map, const char *key)
{
    guint index = index_of(map, key);

    if (index == map->keys->len)
        return;
    g_ptr_array_remove_index(map->keys, index);
    g_ptr_array_remove_index(map->values, index);
}

static CvNode *copy_map(CvDocument *document, const CvNode *map)
{
    return cv_edit_copy(document, map, CV_NODE_MAP, map->position);
}

void cv_edit_section(CvDocument *document, const char *section, CvEditFn edit, void *user)
{
    const CvNode *original = cv_node_get(cv_document_root(document), section);

    if (!original || original->kind != CV_NODE_MAP)
        return;

    CvNode *root = copy_map(document, cv_document_root(document));
    CvNode *entries = copy_map(document, original);

    for (size_t i = 0; i < cv_node_count(entries); i++) {
        if (cv_node_at(entries, i)->kind != CV_NODE_MAP)
            continue;
        entries->values->pdata[i] = copy_map(document, cv_node_at(entries, i));
        edit(document, entries->values->pdata[i], user);
    }
    cv_edit_put(document, root, section, entries);
    cv_document_set_root(document, root);
}
