/* The messages of MCP, in both its forms: the legacy revisions, which begin with a handshake, and
 * the modern one, in which each request describes its sender. Does no I/O. */
#pragma once

#include "jsonrpc/message.h"

#define CV_MCP_MODERN_VERSION "2026-07-28"
#define CV_MCP_INITIALIZE "initialize"
#define CV_MCP_VERSION_KEY "io.modelcontextprotocol/protocolVersion"
#define CV_MCP_CAPABILITIES_KEY "io.modelcontextprotocol/clientCapabilities"

enum {
    CV_MCP_MAX_MESSAGE_BYTES = 16 * 1024 * 1024
};

/* The list starts with the newest version, and ends with NULL. */
extern const char *const cv_mcp_legacy_versions[];

/* MCP adds these codes of error replies to those of JSON-RPC. */
enum {
    CV_MCP_HEADER_MISMATCH = -32020,
    CV_MCP_CAPABILITY_MISSING = -32021,
    CV_MCP_UNSUPPORTED_VERSION = -32022,
};

#define CV_MCP_ERROR (cv_mcp_error_quark())

/* The failures that a caller can do something about. Any other failure is a CV_ERROR. */
typedef enum {
    CV_MCP_ERROR_REJECTED,    /* the reply is a JSON-RPC error */
    CV_MCP_ERROR_HTTP_STATUS, /* an HTTP error other than those below */
    CV_MCP_ERROR_NO_ENDPOINT, /* HTTP 400, 404 or 405 */
    CV_MCP_ERROR_EXPIRED,     /* the server has forgotten the session, and ran nothing */
    CV_MCP_ERROR_TIMEOUT,
    CV_MCP_ERROR_EXITED,         /* the server's process exited with a failure */
    CV_MCP_ERROR_EXITED_CLEANLY, /* the server's process exited with status 0 */
} CvMcpErrorCode;

GQuark cv_mcp_error_quark(void);

/* Whether `error`, which may be NULL, has that code. */
bool cv_mcp_error_is(const GError *error, CvMcpErrorCode code);

/* `version` may be NULL. */
bool cv_mcp_is_modern(const char *version);
bool cv_mcp_is_legacy(const char *version);

/* Returns an owned request, or for `id` 0 a notification. `parameters` and `version` may be NULL.
 * Its ID is also its progress token, if it is a tool call. */
json_t *cv_mcp_message(int64_t id, const char *method, const json_t *parameters,
                       const char *version);

/* Returns the owned parameters of `initialize`. */
json_t *cv_mcp_initialize_parameters(void);

/* Returns the owned reply to a server's request. covey offers servers nothing but `ping`. */
json_t *cv_mcp_answer(const json_t *request);

/* Returns covey's owned name and version. */
json_t *cv_mcp_identity(void);

/* Fails with CV_MCP_ERROR_REJECTED unless `reply` has a result. */
bool cv_mcp_check_reply(const json_t *reply, GError **error);

typedef enum {
    CV_MCP_PROBE_MODERN,
    CV_MCP_PROBE_AGAIN,   /* it refused the version, yet lists it */
    CV_MCP_PROBE_REFUSED, /* it is modern, and objects to the request */
    CV_MCP_PROBE_LEGACY,
} CvMcpProbe;

/* What a reply to `server/discover`, or NULL for none, says about the server. */
CvMcpProbe cv_mcp_read_probe(const json_t *reply);

/* Returns an owned line such as "3/10 reading" for the parameters of a progress notification. */
char *cv_mcp_progress_text(const json_t *parameters);

/* Prepares the `parameters` of a call to be sent again, after a `result` that asks for input. No
 * one is there to ask, so each question is declined. Fails if a question cannot be declined. */
bool cv_mcp_decline_input(const json_t *result, json_t *parameters, GError **error);
