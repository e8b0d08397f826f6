/* The tools of an MCP server. */
#pragma once

#include "tools/tool.h"

extern const CvToolsetType cv_toolset_mcp;
