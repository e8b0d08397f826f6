/* Tables that say what a YAML file may hold, and the check of a file against them. */
#pragma once

#include "config/node.h"

typedef struct CvShape CvShape;

typedef enum {
    CV_KEY_OPTIONAL,
    CV_KEY_REQUIRED,
    CV_KEY_LACKING,       /* Docker Agent has it and covey does not: a warning */
    CV_KEY_LACKING_GUARD, /* also missing, but a run without it is less safe: an error */
} CvKeyUse;

/* A row of a table, which ends with a row that has no name. That row's shape, if it has one, is an
 * object whose keys belong to the table too. A key set to false or left empty is never lacking. */
typedef struct {
    const char *name;
    const CvShape *shape; /* NULL accepts any value */
    CvKeyUse use;
} CvKey;

typedef enum {
    CV_SHAPE_TEXT,
    CV_SHAPE_BOOLEAN,
    CV_SHAPE_INTEGER,
    CV_SHAPE_NUMBER,
    CV_SHAPE_DURATION,
    CV_SHAPE_CHOICE,
    CV_SHAPE_LIST,
    CV_SHAPE_ONE_OR_LIST,
    CV_SHAPE_MAP,    /* any keys, with values of one shape */
    CV_SHAPE_OBJECT, /* the keys of a table */
    CV_SHAPE_EITHER, /* the first of two shapes, unless the value is of the other's kind */
} CvShapeKind;

struct CvShape {
    CvShapeKind kind;
    double minimum, maximum;    /* of an integer or a number */
    const char *const *choices; /* NULL-terminated */
    const CvShape *item;        /* of a list or a map; NULL accepts any value */
    const CvKey *keys;          /* of an object */
    bool is_open;               /* of an object: other keys are lacking, not unknown */
    const CvShape *other;       /* of CV_SHAPE_EITHER, after `item`: a list, a map or an object */
};

/* Use these only at file scope. */
#define CV_OBJECT(table) (&(const CvShape){.kind = CV_SHAPE_OBJECT, .keys = (table)})
#define CV_LIST_OF(shape) (&(const CvShape){.kind = CV_SHAPE_LIST, .item = (shape)})
#define CV_MAP_OF(shape) (&(const CvShape){.kind = CV_SHAPE_MAP, .item = (shape)})
#define CV_EITHER(first, second)                                                                   \
    (&(const CvShape){.kind = CV_SHAPE_EITHER, .item = (first), .other = (second)})
#define CV_ONE_OF(names) (&(const CvShape){.kind = CV_SHAPE_CHOICE, .choices = (names)})
#define CV_INTEGER(low, high) (&(const CvShape){CV_SHAPE_INTEGER, (low), (high), .item = NULL})
#define CV_NUMBER(low, high) (&(const CvShape){CV_SHAPE_NUMBER, (low), (high), .item = NULL})

extern const CvShape cv_shape_text;
extern const CvShape cv_shape_text_list;
extern const CvShape cv_shape_text_or_list;
extern const CvShape cv_shape_boolean;
extern const CvShape cv_shape_count; /* a whole number from 0 */
extern const CvShape cv_shape_duration;

/* Returns an owned array of the borrowed rows of `table`, and of the tables that it ends in. */
GPtrArray *cv_schema_rows(const CvKey *table);

/* Reports every way in which `node`, which is not NULL, departs from `shape`. Messages call the
 * node `name`. */
void cv_schema_check(const CvNode *node, const CvShape *shape, const char *name,
                     CvDiagnostics *diagnostics);

/* Reports "unknown WHAT 'NAME'", with the nearest of the `known` names. */
void cv_report_unknown(CvDiagnostics *diagnostics, CvPosition position, const char *what,
                       const char *name, const GPtrArray *known);
