/* Serves MCP hosts over streamable HTTP. All clients with the token act as one external agent. */
#pragma once

#include "serve/mcp/service.h"

#define CV_MCP_HTTP_PATH "/mcp"

typedef struct CvMcpHttp CvMcpHttp;

/* Returns an owned server. Takes `listener`, a loopback socket. `service` and `token` are borrowed
 * as long as the result. */
CvMcpHttp *cv_mcp_http_new(uv_loop_t *loop, CvMcpService *service, int listener, const char *token);

/* Cancels the open calls. */
void cv_mcp_http_free(CvMcpHttp *http);
