/* One run of a server, from finding and starting it to its end. An instance keeps the list of tools
 * current, and renews a session that has expired. */
#pragma once

#include "tools/mcp/connection.h"
#include "tools/mcp/settings.h"

typedef struct CvMcpInstance CvMcpInstance;

/* Returns an owned instance, which borrows its arguments until it is freed. Schedules `wake`
 * whenever the result of a getter below may have changed. */
CvMcpInstance *cv_mcp_instance_start(const CvToolContext *context, const CvMcpSettings *settings,
                                     CvSoon *wake);

/* The connection if it takes calls now, else NULL. Borrowed until the loop turns. */
CvMcpConnection *cv_mcp_instance_connection(const CvMcpInstance *instance);

/* Returns NULL until the server has started, and then a borrowed object with `tools`,
 * `instructions` and `unusable` (names of tools to drop). Each new list is a new object. */
json_t *cv_mcp_instance_offer(const CvMcpInstance *instance);

/* Lists the tools again if they may have changed. If that fails, the old list stands and a later
 * call tries again. */
void cv_mcp_instance_refresh(CvMcpInstance *instance);

/* Whether the server takes calls, and no request for its tools is pending. */
bool cv_mcp_instance_is_settled(const CvMcpInstance *instance);

/* The borrowed reason why it has ended or is ending, or NULL. */
const GError *cv_mcp_instance_failure(const CvMcpInstance *instance);

/* May be repeated. */
void cv_mcp_instance_stop(CvMcpInstance *instance);

bool cv_mcp_instance_has_ended(const CvMcpInstance *instance);

/* The instance must have ended. */
void cv_mcp_instance_free(CvMcpInstance *instance);
