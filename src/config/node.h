/* A YAML value that knows where it was written.
 *
 * Every reader accepts NULL and nodes of the wrong kind, so that a file with mistakes can still be
 * read to its end. A key with an empty value counts as absent. All results are borrowed from the
 * document unless marked owned. */
#pragma once

#include "base/json.h"
#include "config/diagnostics.h"

typedef enum {
    CV_NODE_NULL,
    CV_NODE_SCALAR,
    CV_NODE_LIST,
    CV_NODE_MAP,
} CvNodeKind;

typedef struct CvNode {
    CvNodeKind kind;
    CvPosition position;
    char *text;        /* of a scalar or a null, as written */
    bool is_quoted;    /* a quoted scalar is a string, whatever it looks like */
    GPtrArray *values; /* of a list or a map, in file order */
    GPtrArray *keys;   /* of a map: a scalar for each value */
} CvNode;

/* The number of items in a list, or of entries in a map. */
size_t cv_node_count(const CvNode *node);

/* An item or an entry's value, even an empty one; NULL past the end. */
const CvNode *cv_node_at(const CvNode *node, size_t index);

/* Unlike the other readers, this one needs a map, and an index below its count. */
const CvNode *cv_node_key_at(const CvNode *map, size_t index);

const CvNode *cv_node_get(const CvNode *map, const char *key);

/* A scalar's text, or NULL. */
const char *cv_node_text(const CvNode *node);
const char *cv_node_get_text(const CvNode *map, const char *key);

/* These return false, and leave `value` as it is, unless the node reads as one. Quotes make no
 * difference. Yes, no, on and off are booleans too, in any case, and a number may hold "_". */
bool cv_node_to_boolean(const CvNode *node, bool *value);
bool cv_node_to_number(const CvNode *node, double *value);

/* These read in the same way, but return `fallback` on failure. */
bool cv_node_boolean(const CvNode *node, bool fallback);
double cv_node_number(const CvNode *node, double fallback);

/* Returns an owned array of the borrowed keys of a map, or scalar items of a list. */
GPtrArray *cv_node_names(const CvNode *node);

/* Returns the owned JSON form. Unquoted numbers and booleans keep their type. */
json_t *cv_node_to_json(const CvNode *node);
