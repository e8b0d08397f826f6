/* The requests that precede a server's first call: they agree on a revision and list its tools. */
#pragma once

#include "tools/mcp/connection.h"

typedef struct {
    bool should_probe;         /* ask `server/discover` first, as a modern server needs */
    uint64_t probe_timeout_ms; /* silence this long means a legacy server; 0 for no limit */
} CvMcpHandshakeOptions;

/* `result` is NULL with an error. Both are borrowed. */
typedef void (*CvMcpResultFn)(const json_t *result, const GError *error, void *user);

/* Both functions follow base/op.h. The handshake sets the connection's revision, and its result has
 * the server's `capabilities` and `instructions`. */
CvOp *cv_mcp_handshake_start(CvMcpConnection *connection, CvMcpHandshakeOptions options,
                             CvMcpResultFn done, void *user);

/* The result has the `tools` of every page, and the `ttlMs` of the last if it has one. */
CvOp *cv_mcp_listing_start(CvMcpConnection *connection, CvMcpResultFn done, void *user);
