/* Where a server is, and which transport leads there. */
#pragma once

#include <glib.h>

typedef enum {
    CV_MCP_STDIO,
    CV_MCP_STREAMABLE,
    CV_MCP_SSE,
} CvMcpTransportKind;

/* Starts zeroed, and owns what it points to. */
typedef struct {
    CvMcpTransportKind kind;

    /* These are for the stdio transport. */
    char **arguments;
    char **environment;

    /* These are for the two HTTP transports. */
    char *url;
    GPtrArray *headers; /* "Name: value", or NULL */
} CvMcpTarget;

/* The kind that a `transport_type`, which may be NULL, names. */
CvMcpTransportKind cv_mcp_remote_kind(const char *transport_type);

/* Leaves it zeroed. */
void cv_mcp_target_clear(CvMcpTarget *target);
