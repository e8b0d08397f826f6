/* The `endpoint` of an API tool: a URL in which ${NAME} or ${NAME || 'default'} stands for an
 * argument, and ${env.NAME} for a variable. */
#pragma once

#include "config/node.h"

typedef struct CvEndpoint CvEndpoint;

/* Reports text that is not a web address, and placeholders that are not keys of `arguments`. */
void cv_endpoint_check(const CvNode *endpoint, const CvNode *arguments, CvDiagnostics *diagnostics);

/* Returns an owned endpoint, with its variables expanded. */
CvEndpoint *cv_endpoint_new(const char *text);

/* Returns the owned URL, with each argument percent-encoded. Fails on a "." or ".." part. */
char *cv_endpoint_fill(const CvEndpoint *endpoint, const json_t *arguments, GError **error);

/* Returns false if an argument can change the request's host. */
bool cv_endpoint_has_fixed_host(const CvEndpoint *endpoint);

void cv_endpoint_free(CvEndpoint *endpoint);
