/* A toolset's options about its server, with its definition and the environment applied. */
#pragma once

#include "tools/mcp/lifecycle.h"
#include "tools/mcp/target.h"
#include "tools/tool.h"

typedef struct {
    CvMcpTarget target;      /* for a server of Docker's catalog, only the environment */
    const char *docker_name; /* borrowed from the team; or NULL */
    json_t *docker_config;
    char *working_directory; /* from that of the task */
    CvMcpLifecycle lifecycle;

    /* Equal for two toolsets just if they can share a server in one directory. */
    char *identity;
} CvMcpSettings;

/* For options with no mistakes. Reports what the environment makes of them. */
void cv_mcp_settings_init(CvMcpSettings *settings, const CvToolsetSetup *setup,
                          CvDiagnostics *diagnostics);

void cv_mcp_settings_clear(CvMcpSettings *settings);
