/* One call of an MCP tool. */
#pragma once

#include "tools/mcp/server.h"

/* Waits for the server if it must, and finishes `invocation`. A call that may have run is never
 * sent twice. `title` names the server in messages, and is borrowed until then.
 * With a `timeout_ms` of 0, the call fails after five minutes with neither reply nor progress. */
void cv_mcp_call_start(CvInvocation *invocation, CvMcpServer *server, const char *title,
                       uint64_t timeout_ms);
