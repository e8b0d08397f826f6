/* A toolset's options about its server, with its definition and the environment applied. */
#pragma once

#include "tools/mcp/lifecycle.h"
#include "tools/mcp/target.h"
#include "tools/tool.h"

typedef struct {
    CvMcpTarget target;      /* for a server of Docker's catalog, only the environment */
    const char *docker_name; /* borrowed from the team; or NULL */
    json_t *docker_config;
    char *working_directory; /* relative to the task's directory */
    CvMcpLifecycle lifecycle;

    /* Two toolsets in one directory can share a server if and only if this is equal. */
    char *identity;
} CvMcpSettings;

/* The options must have passed their checks. Reports mistakes that depend on the environment. */
void cv_mcp_settings_init(CvMcpSettings *settings, const CvToolsetSetup *setup,
                          CvDiagnostics *diagnostics);

void cv_mcp_settings_clear(CvMcpSettings *settings);
