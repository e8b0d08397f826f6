#include "config/document.h"

#include <string.h>
#include <yaml.h>

#include "base/file.h"
#include "config/syntax_error.h"

enum {
    MAX_FILE_BYTES = 8 * 1024 * 1024,
    MAX_DEPTH = 64,
    MAX_VALUES = 1000000,
    MAX_TEXT_MIB = 32,
};

struct CvDocument {
    GPtrArray *nodes; /* owns them all */
    const CvNode *root;
};

/* A few aliases can expand to a huge tree, so each counts the size of its anchor against limits. */
typedef struct {
    CvNode *node;
    size_t values;
    size_t text_bytes;
    int height; /* the levels below it */
} Anchor;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *source;
    const GString *content;
    CvDocument *document;
    GHashTable *anchors;
    size_t values; /* these two are the totals so far, with aliases expanded */
    size_t text_bytes;
    int deepest; /* the depth reached inside the node that is being read */
    CvDiagnostics *diagnostics;
} Builder;

static CvNode *read_node(Builder *builder, int depth);

static CvPosition event_position(const Builder *builder)
{
    const yaml_mark_t *mark = &builder->event.start_mark;

    return (CvPosition){builder->source, (int)mark->line + 1, (int)mark->column + 1};
}

static bool next_event(Builder *builder)
{
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return true;
    cv_report_syntax_error(builder->diagnostics, &builder->parser, builder->source,
                           builder->content);
    return false;
}

static void free_node(void *data)
{
    CvNode *node = data;

    g_clear_pointer(&node->keys, g_ptr_array_unref);
    g_clear_pointer(&node->values, g_ptr_array_unref);
    g_free(node->text);
    g_free(node);
}

CvNode *cv_document_add(CvDocument *document, CvNodeKind kind, CvPosition position)
{
    CvNode *node = g_new(CvNode, 1);

    *node = (CvNode){.kind = kind, .position = position};
    g_ptr_array_add(document->nodes, node);
    return node;
}

static CvNode *new_node(Builder *builder, CvNodeKind kind)
{
    return cv_document_add(builder->document, kind, event_position(builder));
}

static CvNode *read_scalar(Builder *builder)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    CvNode *node = new_node(builder, CV_NODE_SCALAR);

    node->text = g_strdup((const char *)builder->event.data.scalar.value);
    builder->text_bytes += builder->event.data.scalar.length;
    node->is_quoted = builder->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    if (!node->is_quoted && g_strv_contains(nulls, node->text))
        node->kind = CV_NODE_NULL;
    if (strlen(node->text) != builder->event.data.scalar.length)
        cv_report_error(builder->diagnostics, node->position, "text cannot hold a NUL character");
    return node;
}

static CvNode *read_list(Builder *builder, int depth)
{
    CvNode *list = new_node(builder, CV_NODE_LIST);

    list->values = g_ptr_array_new();
    while (next_event(builder)) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT)
            return list;

        CvNode *item = read_node(builder, depth + 1);

        if (!item)
            break;
        g_ptr_array_add(list->values, item);
    }
    return NULL;
}

/* If `key` is a duplicate, adds nothing and returns the earlier key. */
static const CvNode *add_entry(CvNode *map, GHashTable *seen, CvNode *key, CvNode *value)
{
    const CvNode *earlier = g_hash_table_lookup(seen, key->text);

    if (!earlier) {
        g_hash_table_insert(seen, key->text, key);
        g_ptr_array_add(map->keys, key);
        g_ptr_array_add(map->values, value);
    }
    return earlier;
}

static void merge(Builder *builder, CvNode *map, GHashTable *seen, const CvNode *source)
{
    if (source->kind != CV_NODE_MAP && source->kind != CV_NODE_LIST)
        cv_report_error(builder->diagnostics, source->position, "'<<' can only merge mappings");
    for (size_t i = 0; i < cv_node_count(source); i++) {
        if (source->kind == CV_NODE_LIST)
            merge(builder, map, seen, cv_node_at(source, i));
        else
            add_entry(map, seen, source->keys->pdata[i], source->values->pdata[i]);
    }
}

static bool read_entry(Builder *builder, CvNode *map, GHashTable *seen, GPtrArray *merges,
                       int depth)
{
    CvNode *key = read_node(builder, depth);
    CvNode *value = key && next_event(builder) ? read_node(builder, depth) : NULL;

    if (!value)
        return false;
    if (!key->text) {
        cv_report_error(builder->diagnostics, key->position,
                        "a key must be a name; quote text that starts with '{' or '['");
        return true;
    }
    if (!key->is_quoted && strcmp(key->text, "<<") == 0) {
        g_ptr_array_add(merges, value);
        return true;
    }

    const CvNode *earlier = add_entry(map, seen, key, value);

    if (earlier)
        cv_report_error(builder->diagnostics, key->position,
                        "duplicate key '%s'; it is already on line %d", key->text,
                        earlier->position.line);
    return true;
}

static CvNode *read_map(Builder *builder, int depth)
{
    CvNode *map = new_node(builder, CV_NODE_MAP);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) merges = g_ptr_array_new();

    map->keys = g_ptr_array_new();
    map->values = g_ptr_array_new();
    for (;;) {
        if (!next_event(builder))
            return NULL;
        if (builder->event.type == YAML_MAPPING_END_EVENT)
            break;
        if (!read_entry(builder, map, seen, merges, depth + 1))
            return NULL;
    }
    /* Merges come last, because a map's own keys win wherever they are written. */
    for (guint i = 0; i < merges->len; i++)
        merge(builder, map, seen, merges->pdata[i]);
    return map;
}

/* Counts `values` more nodes that reach `depth`. Past a limit, reports it and returns false. */
static bool charge(Builder *builder, size_t values, int depth)
{
    builder->values += values;
    builder->deepest = MAX(builder->deepest, depth);
    if (depth > MAX_DEPTH)
        cv_report_error(builder->diagnostics, event_position(builder),
                        "nested more than %d levels deep", MAX_DEPTH);
    else if (builder->values > MAX_VALUES)
        cv_report_error(builder->diagnostics, event_position(builder),
                        "the file holds more than %d values once its aliases are expanded",
                        MAX_VALUES);
    return depth <= MAX_DEPTH && builder->values <= MAX_VALUES;
}

static CvNode *read_alias(Builder *builder, int depth)
{
    const char *name = (const char *)builder->event.data.alias.anchor;
    const Anchor *anchor = g_hash_table_lookup(builder->anchors, name);

    if (!anchor) {
        cv_report_error(builder->diagnostics, event_position(builder),
                        "no anchor '&%s' ends before this alias; quote text that starts with '*'",
                        name);
        return NULL;
    }
    builder->text_bytes += anchor->text_bytes;
    if (builder->text_bytes > (size_t)MAX_TEXT_MIB << 20) {
        cv_report_error(builder->diagnostics, event_position(builder),
                        "the file holds more than %d MiB of text once its aliases are expanded",
                        MAX_TEXT_MIB);
        return NULL;
    }
    return charge(builder, anchor->values, depth + anchor->height) ? anchor->node : NULL;
}

static CvNode *read_value(Builder *builder, int depth, char **anchor_name)
{
    const yaml_event_t *event = &builder->event;

    if (!charge(builder, 1, depth))
        return NULL;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        *anchor_name = g_strdup((const char *)event->data.sequence_start.anchor);
        return read_list(builder, depth);
    }
    if (event->type == YAML_MAPPING_START_EVENT) {
        *anchor_name = g_strdup((const char *)event->data.mapping_start.anchor);
        return read_map(builder, depth);
    }
    *anchor_name = g_strdup((const char *)event->data.scalar.anchor);
    return read_scalar(builder);
}

static CvNode *read_node(Builder *builder, int depth)
{
    if (builder->event.type == YAML_ALIAS_EVENT)
        return read_alias(builder, depth);

    g_autofree char *name = NULL;
    size_t values_before = builder->values;
    size_t bytes_before = builder->text_bytes;
    int deepest_before = builder->deepest;

    builder->deepest = depth;

    CvNode *node = read_value(builder, depth, &name);
    Anchor anchor = {node, builder->values - values_before, builder->text_bytes - bytes_before,
                     builder->deepest - depth};

    builder->deepest = MAX(builder->deepest, deepest_before);
    if (node && name)
        g_hash_table_insert(builder->anchors, g_steal_pointer(&name),
                            g_memdup2(&anchor, sizeof anchor));
    return node;
}

/* Empty documents are skipped, as a stray "---" makes one. */
static bool read_stream(Builder *builder)
{
    CvDocument *document = builder->document;

    while (builder->event.type != YAML_STREAM_END_EVENT) {
        if (!next_event(builder))
            return false;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;

        const CvNode *root = next_event(builder) ? read_node(builder, 0) : NULL;

        if (!root)
            return false;
        if (root->kind != CV_NODE_NULL && document->root)
            cv_report_error(builder->diagnostics, root->position,
                            "a second YAML document starts here; remove the '---' above it");
        else if (root->kind != CV_NODE_NULL)
            document->root = root;
    }
    if (!document->root)
        cv_report_error(builder->diagnostics, (CvPosition){builder->source, 1, 1},
                        "the file is empty");
    return document->root != NULL;
}

static CvDocument *build(const char *source, const GString *content, CvDiagnostics *diagnostics)
{
    g_autoptr(CvDocument) document = g_new0(CvDocument, 1);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Builder builder = {.source = g_intern_string(source),
                       .content = content,
                       .document = document,
                       .anchors = anchors,
                       .diagnostics = diagnostics};

    document->nodes = g_ptr_array_new_with_free_func(free_node);
    yaml_parser_initialize(&builder.parser);
    yaml_parser_set_input_string(&builder.parser, (const guchar *)content->str, content->len);

    bool complete = read_stream(&builder);

    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    return complete ? g_steal_pointer(&document) : NULL;
}

CvDocument *cv_document_load(const char *path, CvDiagnostics *diagnostics)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) content = cv_file_read(path, MAX_FILE_BYTES, &error);

    if (content)
        return build(path, content, diagnostics);
    cv_report_error(diagnostics, (CvPosition){.source = "covey"}, "%s", error->message);
    return NULL;
}

CvDocument *cv_document_parse(const char *source, const char *text, CvDiagnostics *diagnostics)
{
    g_autoptr(GString) content = g_string_new(text);

    return build(source, content, diagnostics);
}

void cv_document_set_root(CvDocument *document, const CvNode *root)
{
    document->root = root;
}

const CvNode *cv_document_root(const CvDocument *document)
{
    return document->root;
}

void cv_document_free(CvDocument *document)
{
    if (!document)
        return;
    g_ptr_array_unref(document->nodes);
    g_free(document);
}
