/* The MCP servers of one session or worktree. Toolsets with the same settings and directory share a
 * server. */
#pragma once

#include "tools/mcp/server.h"

/* Returns an owned, empty pool. */
CvMcpPool *cv_mcp_pool_new(void);

/* The borrowed server for tools that run in `context`. A new one is not started by this. `settings`
 * is borrowed as long as the pool. */
CvMcpServer *cv_mcp_pool_get(const CvToolContext *context, const CvMcpSettings *settings);

/* The same, but NULL if no one has needed it yet. */
CvMcpServer *cv_mcp_pool_find(const CvToolContext *context, const CvMcpSettings *settings);

/* Once no task is left: stops every server, and schedules `wake` when their processes, connections
 * and files are gone. After that it may be used again. */
void cv_mcp_pool_close(CvMcpPool *pool, CvSoon *wake);

/* Only once it is closed. */
void cv_mcp_pool_free(CvMcpPool *pool);
