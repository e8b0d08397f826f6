/* One life of a server: from finding and starting it to its end. It keeps the list of tools
 * current, and renews a session that has expired. */
#pragma once

#include "tools/mcp/connection.h"
#include "tools/mcp/settings.h"

typedef struct CvMcpInstance CvMcpInstance;

/* Returns an owned instance, which borrows its arguments until it is freed. Schedules `wake`
 * whenever an answer below may have changed. */
CvMcpInstance *cv_mcp_instance_start(const CvToolContext *context, const CvMcpSettings *settings,
                                     CvSoon *wake);

/* The connection if it takes calls now, else NULL. Borrowed until the loop turns. */
CvMcpConnection *cv_mcp_instance_connection(const CvMcpInstance *instance);

/* NULL until it has started. Then a borrowed object with `tools`, `instructions` and `unusable`,
 * the names of the tools that the protocol has a client drop. A new list is a new object. */
json_t *cv_mcp_instance_offer(const CvMcpInstance *instance);

/* Lists the tools again if they may have changed. If that fails, the old list stands and a later
 * call tries again. */
void cv_mcp_instance_refresh(CvMcpInstance *instance);

/* Whether it takes calls, and no list is on its way. */
bool cv_mcp_instance_is_settled(const CvMcpInstance *instance);

/* The borrowed reason why it has ended or is ending, or NULL. */
const GError *cv_mcp_instance_failure(const CvMcpInstance *instance);

/* May be repeated. */
void cv_mcp_instance_stop(CvMcpInstance *instance);

bool cv_mcp_instance_has_ended(const CvMcpInstance *instance);

/* Only once it has ended. */
void cv_mcp_instance_free(CvMcpInstance *instance);
