/* The parameters of a built-in tool. One table gives both the schema that the model sees and the
 * check of what it sends. */
#pragma once

#include "base/json.h"

typedef enum {
    CV_PARAMETER_TEXT,
    CV_PARAMETER_TEXT_LIST,
    CV_PARAMETER_PATH, /* resolved before the rules see it; a tool has at most one path or list */
    CV_PARAMETER_PATH_LIST,
    CV_PARAMETER_COUNT,  /* a whole number from 0 */
    CV_PARAMETER_AMOUNT, /* any number from 0 */
    CV_PARAMETER_BOOLEAN,
    CV_PARAMETER_OBJECT, /* with any members */
    CV_PARAMETER_OBJECT_LIST,
} CvParameterType;

/* A row of a table, which ends with a zeroed one. */
typedef struct CvParameter {
    const char *name;
    CvParameterType type;
    bool is_required; /* a required list must also have an item */
    const char *description;
    const char *alias;                /* another name that models use for it, or NULL */
    const struct CvParameter *fields; /* of the objects in a list */
    const char *const *choices;       /* of a text: NULL-terminated, or NULL for any */
} CvParameter;

/* Returns an owned JSON Schema. */
json_t *cv_parameters_schema(const CvParameter *table);

/* Returns the owned arguments object, or fails with a message for the model. Aliases are renamed,
 * quoted values unquoted, and optional ones that are empty or 0 removed. No text parameter holds a
 * NUL. With no table, any object passes as it is. */
json_t *cv_parameters_parse(const CvParameter *table, const char *text, GError **error);

/* The row that holds a path or a list of them, or NULL. */
const CvParameter *cv_parameters_find_path(const CvParameter *table);
