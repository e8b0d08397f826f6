/* Docker's catalog of MCP servers, which says what secrets each needs and which are remote. */
#pragma once

#include "tools/mcp/handshake.h"

/* The borrowed address that the gateway is given: COVEY_MCP_CATALOG, or else Docker's own. */
const char *cv_mcp_catalog_url(void);

/* Follows base/op.h. The result is the catalog's `registry`, with an entry for each server. */
CvOp *cv_mcp_catalog_fetch(const CvToolContext *context, CvMcpResultFn done, void *user);
