/* What an MCP client sends, and the replies to it. Does no I/O.
 *
 * There are two revisions. A modern request names its version in its own `_meta`; a legacy client
 * agrees on one with `initialize`. */
#pragma once

#include "mcp/protocol.h"

/* The request owns `message`, and its other members borrow from that. Starts zeroed. */
typedef struct {
    json_t *message;
    json_t *id;          /* NULL for a notification */
    const char *method;  /* NULL if the message is itself a reply, which needs no answer */
    json_t *parameters;  /* an object, or NULL */
    const char *version; /* the version in its `_meta`, or NULL */
} CvMcpRequest;

/* Returns NULL, or the owned refusal of a text that is not one JSON-RPC message. Either way,
 * `request` must be cleared. */
json_t *cv_mcp_request_parse(CvMcpRequest *request, const char *text, size_t length);

/* False for a notification, and for a message that is itself a reply. */
bool cv_mcp_request_wants_reply(const CvMcpRequest *request);

/* Returns NULL, or the owned refusal of a modern request that is incomplete or unsupported. */
json_t *cv_mcp_request_check_version(const CvMcpRequest *request);

/* Returns the owned refusal of a request that is of the version `requested`. */
json_t *cv_mcp_request_refuse_version(const CvMcpRequest *request, const char *requested);

/* Returns an owned array of every version that covey speaks. */
json_t *cv_mcp_supported_versions(void);

/* Returns the borrowed member of the request's `_meta`, or NULL. */
json_t *cv_mcp_request_metadata(const CvMcpRequest *request, const char *key);

/* Takes `result`, and returns the owned reply in the request's revision. */
json_t *cv_mcp_request_reply(const CvMcpRequest *request, json_t *result);

void cv_mcp_request_clear(CvMcpRequest *request);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvMcpRequest, cv_mcp_request_clear)
