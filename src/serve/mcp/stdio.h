/* Serves the MCP host that started covey, on standard input and output. */
#pragma once

#include "serve/mcp/service.h"

typedef struct CvMcpStdio CvMcpStdio;

/* Returns an owned server. `service` is borrowed as long as the server. `on_gone` runs from the
 * loop, perhaps more than once, when the host has closed either stream. */
CvMcpStdio *cv_mcp_stdio_new(uv_loop_t *loop, CvMcpService *service, CvCallback on_gone,
                             void *user);

/* Cancels the open calls, and runs the loop for up to a second while replies are unwritten. */
void cv_mcp_stdio_free(CvMcpStdio *stdio);
