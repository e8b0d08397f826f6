#include "tools/mcp/pool.h"

struct CvMcpPool {
    CvSoon *wake;
};

CvMcpPool *cv_mcp_pool_new(void)
{
    return g_new0(CvMcpPool, 1);
}

void cv_mcp_pool_close(CvMcpPool *pool, CvSoon *wake)
{
    pool->wake = wake;
    cv_soon_schedule(wake);
}

void cv_mcp_pool_free(CvMcpPool *pool)
{
    g_free(pool);
}
