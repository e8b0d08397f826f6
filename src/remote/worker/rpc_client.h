/* A worker's requests to the session of one attempt, each paired with its reply. */
#pragma once

#include "remote/peer_channel.h"

/* `reply` is borrowed, or NULL if the client is closed. Runs once, never inside the request. */
typedef void (*CvReplyFn)(const json_t *reply, void *user);

/* The client is embedded in its owner. */
typedef struct {
    CvPeerChannel *channel;
    CvSoon *wake; /* scheduled when `held` changes, and when a closed RPC client has become idle */
    size_t held;  /* the requests whose replies will take a while */
    GQueue waiting; /* every request that has no reply yet */
    json_int_t last_id;
    bool is_closed;
    CvSoon refuse;
} CvRpcClient;

/* Both pointers are borrowed as long as the RPC client. */
void cv_rpc_client_init(CvRpcClient *rpc_client, CvPeerChannel *channel, CvSoon *wake);

/* Both take the message. */
void cv_rpc_client_tell(const CvRpcClient *rpc_client, json_t *message);
void cv_rpc_client_ask(CvRpcClient *rpc_client, json_t *request, CvReplyFn on_reply, void *user);

/* Handles any message from the session, and ignores those that are not about a pending request. */
void cv_rpc_client_receive(CvRpcClient *rpc_client, const json_t *message);

/* Stops sending. Every pending or later request gets a NULL reply. May be repeated. */
void cv_rpc_client_close(CvRpcClient *rpc_client);

/* The client's owner may be freed only once this is true. */
bool cv_rpc_client_is_idle(const CvRpcClient *rpc_client);
