/* Serves one client that sends and reads one message per line, as over stdio. Does no I/O. */
#pragma once

#include "serve/mcp/service.h"

typedef struct CvMcpLines CvMcpLines;

typedef enum {
    CV_MCP_LINE_REPLY,
    CV_MCP_LINE_PROGRESS, /* may be left out if the client is not keeping up */
} CvMcpLineKind;

/* `line` has its line ending, and is borrowed for the call. */
typedef void (*CvMcpWriteFn)(const GString *line, CvMcpLineKind kind, void *user);

/* Returns an owned client. `service` must outlive it. */
CvMcpLines *cv_mcp_lines_new(CvMcpService *service, CvMcpWriteFn write_line, void *user);

/* A line that is too long or is not a message gets an error reply, and the stream goes on. */
void cv_mcp_lines_feed(CvMcpLines *lines, const char *bytes, size_t length);

/* Cancels the client's open calls. */
void cv_mcp_lines_free(CvMcpLines *lines);
