/* Reaches a server of Docker's catalog: by its own address if it has one, or else through `docker
 * mcp gateway`, which reads secrets and settings from files. Those files are in memory, with no
 * name but /proc/PID/fd/N, so they disappear when covey ends, however it ends. */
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
 * the catalog lacks the server, or the machine lacks Docker or a secret. Clear `gateway` even after
 * a failure. */
bool cv_mcp_gateway_init(CvMcpGateway *gateway, const CvMcpSettings *settings,
                         const json_t *registry, GError **error);

/* Closes the files, and zeroes `gateway`. */
void cv_mcp_gateway_clear(CvMcpGateway *gateway);
