/* How to reach a server of Docker's catalog: by its own address if it has one, and else through
 * `docker mcp gateway`, which reads secrets and settings from files.
 *
 * Those files are in memory and have no name but /proc/PID/fd/N, so however covey ends, they end
 * with it. */
#pragma once

#include <stdio.h>

#include "tools/mcp/settings.h"

/* Starts zeroed. */
typedef struct {
    CvMcpTarget target;
    FILE *secrets; /* both NULL for a server with its own address */
    FILE *config;
} CvMcpGateway;

/* `registry` is NULL if the catalog could not be read: the server then gets no secrets. Fails if
 * the catalog lacks the server, or the machine lacks Docker or a secret. It must be cleared even
 * after a failure. */
bool cv_mcp_gateway_init(CvMcpGateway *gateway, const CvMcpSettings *settings,
                         const json_t *registry, GError **error);

/* Drops the files, and leaves it zeroed. */
void cv_mcp_gateway_clear(CvMcpGateway *gateway);
