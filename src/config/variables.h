/* The `env` and `headers` mappings of a team file, made ready for a process or a request. Each
 * is NULL or a map, so these are only for a team that has passed its checks. */
#pragma once

#include "config/node.h"

typedef enum {
    CV_SYNTAX_SHELL,    /* as cv_expand */
    CV_SYNTAX_TEMPLATE, /* as cv_expand_template */
} CvVariableSyntax;

/* Returns the owned environment of a child that runs in `directory`: covey's own without the model
 * keys, and with `variables`, which may be NULL, set over it. `diagnostics` may be NULL if
 * `variables` is. */
char **cv_variables_environment(const CvNode *variables, CvVariableSyntax syntax,
                                const char *directory, CvDiagnostics *diagnostics);

/* Adds an owned "Name: value" to `lines` for each header whose value is not empty. Reports a header
 * that would inject more lines, without showing its value. */
void cv_variables_add_headers(GPtrArray *lines, const CvNode *headers, CvDiagnostics *diagnostics);
