/* A toolset's `lifecycle`: how long to wait for its server, and what to do when that fails. */
#pragma once

#include "config/schema.h"

typedef enum {
    CV_MCP_RESTART_NEVER,
    CV_MCP_RESTART_ON_FAILURE,
    CV_MCP_RESTART_ALWAYS,
} CvMcpRestart;

typedef struct {
    bool is_required; /* a task fails rather than go on without it */
    uint64_t startup_timeout_ms;
    uint64_t call_timeout_ms; /* 0 if the file sets none */
    CvMcpRestart restart;
    int max_restarts; /* in a row; negative for no limit */
    uint64_t first_delay_ms;
    uint64_t max_delay_ms;
    double multiplier;
    double jitter;
} CvMcpLifecycle;

extern const CvShape cv_mcp_lifecycle_shape;

/* `node` may be NULL. */
CvMcpLifecycle cv_mcp_lifecycle_read(const CvNode *node);

/* Whether to start the server again after `failures` in a row, and if so after what delay. */
bool cv_mcp_lifecycle_restarts(const CvMcpLifecycle *lifecycle, int failures, bool was_clean_exit,
                               uint64_t *delay_ms);
