/* Connects a coding CLI to its task tools. There is a Unix socket for one process of the CLI, and a
 * bridge to it that the CLI starts as a stdio MCP server.
 *
 * There is no secret to leak. The kernel says which process has connected, and it is served only if
 * it descends from that CLI's keeper. */
#pragma once

#include "runtime/external/tool_socket.h"

extern const CvToolSocketType cv_mcp_tool_socket_type;
