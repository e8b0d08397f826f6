/* Answers an external agent's MCP requests, over any transport. It keeps no state for a client
 * except its open tool calls, so each request may be of either revision. */
#pragma once

#include "runtime/external/external_agent.h"
#include "serve/mcp/request.h"

typedef struct CvMcpService CvMcpService;

/* The way back to the client for a tool call. It lives inside its owner. Neither function may call
 * into the service, and `message` is borrowed for the call. */
typedef struct CvMcpChannel {
    /* Sends a keep-alive: a progress notification, or NULL if the client asked for none. */
    void (*on_progress)(struct CvMcpChannel *channel, const json_t *message);

    /* The reply, or NULL if the client has cancelled the call. */
    void (*on_end)(struct CvMcpChannel *channel, const json_t *message);

    /* One client's channels share this, since request IDs are per client. NULL for a lone
     * channel. */
    const char *client;
} CvMcpChannel;

/* Returns an owned service. `external_agent` and `agent_tools` must outlive it. For `agent_tools`,
 * see cv_mcp_tools_new. */
CvMcpService *cv_mcp_service_new(CvExternalAgent *external_agent, const GArray *agent_tools);

/* Returns the owned reply, if it is ready at once. Otherwise a request that wants a reply becomes
 * an open call, and `channel` is borrowed until the call ends or the channel is dropped. */
json_t *cv_mcp_service_take(CvMcpService *service, const CvMcpRequest *request,
                            CvMcpChannel *channel);

/* Cancels the calls of a channel that is gone, and tells it nothing. */
void cv_mcp_service_drop(CvMcpService *service, const CvMcpChannel *channel);

/* Cancels the calls of the client to which `channel` belongs. */
void cv_mcp_service_cancel_client(CvMcpService *service, const CvMcpChannel *channel);

/* Every channel must have been dropped first. */
void cv_mcp_service_free(CvMcpService *service);
