/* Answers a external agent's MCP requests, whatever carries them. It keeps nothing of a client but
 * its open tool calls, so each request may be of either revision. */
#pragma once

#include "runtime/external/external_agent.h"
#include "serve/mcp/request.h"

typedef struct CvMcpService CvMcpService;

/* The way back to the client for a tool call. It lives inside its owner. Neither function may call
 * into the service, and `message` is borrowed for the call. */
typedef struct CvMcpChannel {
    /* A sign of life: a progress notification or, if the client asked for none, NULL. */
    void (*on_progress)(struct CvMcpChannel *channel, const json_t *message);

    /* The reply, or NULL if the client has cancelled the call. */
    void (*on_end)(struct CvMcpChannel *channel, const json_t *message);

    /* Shared by the channels of one client, whose request IDs are its own. NULL for a channel that
     * stands alone. */
    const char *client;
} CvMcpChannel;

/* Returns an owned service. `external agent` is borrowed as long as it, and so is `agent_tools`,
 * for which see cv_mcp_tools_new. */
CvMcpService *cv_mcp_service_new(CvExternalAgent *external_agent, const GArray *agent_tools);

/* Returns the owned reply, if there is one at once. Else a request that wants one has become an
 * open call, and `channel` is borrowed until the call ends on it or it is dropped. */
json_t *cv_mcp_service_take(CvMcpService *service, const CvMcpRequest *request,
                            CvMcpChannel *channel);

/* Cancels the calls of a channel that is gone, and tells it nothing. */
void cv_mcp_service_drop(CvMcpService *service, const CvMcpChannel *channel);

/* Cancels the calls of the client to which `channel` belongs. */
void cv_mcp_service_cancel_client(CvMcpService *service, const CvMcpChannel *channel);

/* Only once every channel has been dropped. */
void cv_mcp_service_free(CvMcpService *service);
