/* How to reach a server of Docker's catalog: by its own address if it has one, and else through
 * `docker mcp gateway`, which reads secrets and settings from files. */
#pragma once

#include "tools/mcp/settings.h"

/* Starts zeroed. */
typedef struct {
    CvMcpTarget target;
    char *folder; /* holds the files, and only its owner can enter it; or NULL */
} CvMcpGateway;

/* `registry` is NULL if the catalog could not be read: the server then gets no secrets. Fails if
 * the catalog lacks the server, or the machine lacks Docker or a secret. */
bool cv_mcp_gateway_init(CvMcpGateway *gateway, const CvMcpSettings *settings,
                         const json_t *registry, GError **error);

/* Removes the files, and leaves it zeroed. */
void cv_mcp_gateway_clear(CvMcpGateway *gateway);
