/* The MCP servers of one session. */
#pragma once

#include "base/loop.h"

typedef struct CvMcpPool CvMcpPool;

CvMcpPool *cv_mcp_pool_new(void);

/* Stops every server, and schedules `wake` once their processes and connections are gone. */
void cv_mcp_pool_close(CvMcpPool *pool, CvSoon *wake);

/* Only once it is closed. */
void cv_mcp_pool_free(CvMcpPool *pool);
