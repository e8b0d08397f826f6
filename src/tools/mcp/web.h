/* What the addresses and HTTP statuses of a remote server mean. Does no I/O. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the owned host of an http or https URL, or NULL if it is none. Messages name only the
 * host, as the rest of a URL may hold a token. */
char *cv_mcp_url_host(const char *url);

/* Returns the owned absolute form of a `reference` that the server at `base` gave. Fails if it
 * leads to another scheme, host or port, to which the configured headers must not go. */
char *cv_mcp_resolve_url(const char *base, const char *reference, GError **error);

/* Whether a server's `text`, which may be NULL, can be sent back to it in a header. */
bool cv_mcp_is_header_value(const char *text);

/* Returns the owned CV_MCP_ERROR for a response with that status and body. */
GError *cv_mcp_status_error(int status, const char *body, bool has_session);
