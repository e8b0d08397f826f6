/* What a team file may say about an MCP server: in a toolset, or under `mcps` for toolsets to
 * refer to. Needs no environment. */
#pragma once

#include "config/team.h"

extern const CvShape cv_mcp_toolset_shape;

/* The entry of `mcps` that a toolset refers to, or NULL. */
const CvNode *cv_mcp_definition(const CvTeam *team, const CvNode *toolset);

/* The toolset's value for `key`, or else that of its definition. */
const CvNode *cv_mcp_option(const CvTeam *team, const CvNode *toolset, const char *key);

/* The borrowed NAME of `ref: docker:NAME`, in the toolset or its definition, or NULL. */
const char *cv_mcp_docker_name(const CvTeam *team, const CvNode *toolset);

/* Returns the owned names by which rules may call its server. The first is for messages. */
char **cv_mcp_server_names(const CvTeam *team, const CvNode *toolset);

/* Returns an owned array of those names for every MCP toolset of the team, each once. */
GPtrArray *cv_mcp_team_server_names(const CvTeam *team);

/* Reports the mistakes in a toolset that its shape cannot show. */
void cv_mcp_check_toolset(const CvTeam *team, const CvNode *toolset, CvDiagnostics *diagnostics);

/* Reports the mistakes under `mcps`, used or not. */
void cv_mcp_check_definitions(const CvTeam *team, CvDiagnostics *diagnostics);
