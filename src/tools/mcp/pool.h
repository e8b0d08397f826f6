/* The MCP servers of one session or worktree. Toolsets with the same settings and directory share a
 * server. */
#pragma once

#include "tools/mcp/server.h"

/* Returns an owned, empty pool. */
CvMcpPool *cv_mcp_pool_new(void);

/* Returns the borrowed server for tools that run in `context`, without starting it. `settings` must
 * outlive the pool. */
CvMcpServer *cv_mcp_pool_get(const CvToolContext *context, const CvMcpSettings *settings);

/* Like cv_mcp_pool_get, but returns NULL if the pool has no such server yet. */
CvMcpServer *cv_mcp_pool_find(const CvToolContext *context, const CvMcpSettings *settings);

/* Stops every server, and schedules `wake` when their processes, connections and files are gone.
 * Call it once no task is left. Afterwards the pool may be used again. */
void cv_mcp_pool_close(CvMcpPool *pool, CvSoon *wake);

/* The pool must be closed. */
void cv_mcp_pool_free(CvMcpPool *pool);
