/* The lists `allowed_domains` and `blocked_domains`. They judge a host as it is written.
 *
 * "example.com" covers that host and those below it; ".example.com" and "*.example.com" only those
 * below. An address or a CIDR range covers a host that is such an address. */
#pragma once

#include "config/node.h"

/* Reports the entries of `list` that could never match. */
void cv_domains_check(const CvNode *list, CvDiagnostics *diagnostics);

/* `host` is that of a CvUrl. */
bool cv_domain_matches(const char *pattern, const char *host);

/* Fails if a list among the toolset's `options` keeps it from `host`. */
bool cv_domains_admit(const CvNode *options, const char *host, GError **error);
