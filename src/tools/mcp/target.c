#include "tools/mcp/target.h"

CvMcpTransportKind cv_mcp_remote_kind(const char *transport_type)
{
    return g_strcmp0(transport_type, "sse") == 0 ? CV_MCP_SSE : CV_MCP_STREAMABLE;
}

void cv_mcp_target_clear(CvMcpTarget *target)
{
    g_strfreev(target->arguments);
    g_strfreev(target->environment);
    g_free(target->url);
    g_clear_pointer(&target->headers, g_ptr_array_unref);
    *target = (CvMcpTarget){0};
}
