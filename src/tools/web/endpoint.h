/* The `endpoint` of an API tool: a URL in which ${NAME} or ${NAME || 'default'} stands for an
 * argument, and ${env.NAME} for a variable. */
#pragma once

#include "config/node.h"

typedef struct CvEndpoint CvEndpoint;

/* Reports what is no web address, and placeholders that are not among the keys of `arguments`. */
void cv_endpoint_check(const CvNode *endpoint, const CvNode *arguments, CvDiagnostics *diagnostics);

/* Returns an owned endpoint, with its variables expanded. */
CvEndpoint *cv_endpoint_new(const char *text);

/* Returns the owned URL, with each argument percent-encoded. Fails on one that would climb the
 * path. */
char *cv_endpoint_fill(const CvEndpoint *endpoint, const json_t *arguments, GError **error);

/* False if an argument has a say in where the request goes. */
bool cv_endpoint_has_fixed_host(const CvEndpoint *endpoint);

void cv_endpoint_free(CvEndpoint *endpoint);
