/* A server that tasks share. It starts on demand, and restarts as its lifecycle allows. */
#pragma once

#include "tools/mcp/connection.h"
#include "tools/mcp/settings.h"

typedef struct CvMcpServer CvMcpServer;

/* Returns an owned server that is not started yet. Copies `context`, with `directory` in place of
 * its own. `settings` must outlive the server. */
CvMcpServer *cv_mcp_server_new(const CvToolContext *context, const char *directory,
                               const CvMcpSettings *settings);

/* Starts the server if it is down, as soon as its back-off allows. If it is up and its tools may
 * have changed, lists them again. */
void cv_mcp_server_demand(CvMcpServer *server);

/* Starts the server if it is down, and waits until it is ready or one more start has failed.
 * Follows base/op.h. */
CvOp *cv_mcp_server_wait(CvMcpServer *server, CvDoneFn done, void *user);

/* The connection if it takes calls now, else NULL. Borrowed until the loop turns. */
CvMcpConnection *cv_mcp_server_connection(const CvMcpServer *server);

/* Whether a new list of tools is on its way, from a first start or from a server that is up. */
bool cv_mcp_server_is_listing(const CvMcpServer *server);

/* Returns the last offer (see instance.h), even after a failure. It is borrowed, or NULL. */
json_t *cv_mcp_server_offer(const CvMcpServer *server);

CvToolsetState cv_mcp_server_state(const CvMcpServer *server);

/* The borrowed reason for its last failure, or NULL if it has been ready since. */
const char *cv_mcp_server_problem(const CvMcpServer *server);

/* Resets the count of consecutive failures, after a call has had its reply. */
void cv_mcp_server_note_success(CvMcpServer *server);

/* Stops the server for good. No one may be waiting for it. If it does not close at once, `wake` is
 * scheduled when it has closed. */
void cv_mcp_server_close(CvMcpServer *server, CvSoon *wake);
bool cv_mcp_server_is_closed(const CvMcpServer *server);

/* The server must be closed. */
void cv_mcp_server_free(CvMcpServer *server);
