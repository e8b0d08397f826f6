/* Turns a server's description of a tool into one that every model's API accepts. Does no I/O. */
#pragma once

#include "tools/tool.h"

/* Returns an owned tool with no `start`, or NULL if `definition` has no name. `prefix` may be NULL.
 * `server_names` is the NULL-terminated list of what rules may call its server. */
CvTool *cv_mcp_tool_new(const json_t *definition, const char *prefix, char *const *server_names);

void cv_mcp_tool_free(CvTool *tool);

/* Returns the tool's borrowed schema, with the server's own names for the parameters. */
json_t *cv_mcp_tool_server_schema(const CvTool *tool);

/* Returns an owned copy of `arguments` under the server's names, and without the nulls that models
 * send for "not given", except where the schema allows a null. */
json_t *cv_mcp_tool_arguments(const CvTool *tool, json_t *arguments);
