/* A server that tasks share. It is started when it is needed, and after a failure again, as its
 * lifecycle allows. */
#pragma once

#include "tools/mcp/connection.h"
#include "tools/mcp/settings.h"

typedef struct CvMcpServer CvMcpServer;

/* Returns an owned server that is not started yet. Copies `context`, to run in `directory`. Borrows
 * `settings` as long as the server. */
CvMcpServer *cv_mcp_server_new(const CvToolContext *context, const char *directory,
                               const CvMcpSettings *settings);

/* Starts it if it is down, as soon as its back-off allows. If it is up and its tools may have
 * changed, lists them again. */
void cv_mcp_server_demand(CvMcpServer *server);

/* Starts it if it is down, and waits until it is ready or one more start has failed. Follows
 * base/op.h. */
CvOp *cv_mcp_server_wait(CvMcpServer *server, CvDoneFn done, void *user);

/* The connection if it takes calls now, else NULL. Borrowed until the loop turns. */
CvMcpConnection *cv_mcp_server_connection(const CvMcpServer *server);

/* Whether a new list of tools is on its way, from a first start or from a server that is up. */
bool cv_mcp_server_is_listing(const CvMcpServer *server);

/* The last offer, as in instance.h, which outlasts a failure. Borrowed, or NULL. */
json_t *cv_mcp_server_offer(const CvMcpServer *server);

CvToolsetState cv_mcp_server_state(const CvMcpServer *server);

/* The borrowed reason for its last failure, or NULL if it has been ready since. */
const char *cv_mcp_server_problem(const CvMcpServer *server);

/* A call had its reply, so earlier failures no longer count as being in a row. */
void cv_mcp_server_note_success(CvMcpServer *server);

/* Stops it for good, when no one waits for it. If it is not closed at once, schedules `wake` when
 * it is. */
void cv_mcp_server_close(CvMcpServer *server, CvSoon *wake);
bool cv_mcp_server_is_closed(const CvMcpServer *server);

/* Only once it is closed. */
void cv_mcp_server_free(CvMcpServer *server);
