/* What is said to a server before its first call: which revision to speak, and what it offers. */
#pragma once

#include "tools/mcp/connection.h"

typedef struct {
    bool should_probe;    /* ask `server/discover` first, as a modern server needs */
    uint64_t patience_ms; /* after which a probe's silence means a legacy server; 0 for never */
} CvMcpHandshakeOptions;

/* `result` is NULL with an error. Both are borrowed. */
typedef void (*CvMcpResultFn)(const json_t *result, const GError *error, void *user);

/* Both follow base/op.h. This one sets the connection's revision. The result has the server's
 * `capabilities` and `instructions`. */
CvOp *cv_mcp_handshake_start(CvMcpConnection *connection, CvMcpHandshakeOptions options,
                             CvMcpResultFn done, void *user);

/* The result has the `tools` of every page, and the `ttlMs` of the last if it has one. */
CvOp *cv_mcp_listing_start(CvMcpConnection *connection, CvMcpResultFn done, void *user);
