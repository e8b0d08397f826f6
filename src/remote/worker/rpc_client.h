/* A worker's requests to the session of one attempt, each paired with its reply. */
#pragma once

#include "remote/peer_channel.h"

/* `reply` is borrowed, and NULL if the RPC client is closed. Runs once, and never inside the
 * asking. */
typedef void (*CvReplyFn)(const json_t *reply, void *user);

/* It lives inside its owner. */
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

/* Takes in any message of the session, and ignores one that is not about a request that waits. */
void cv_rpc_client_receive(CvRpcClient *rpc_client, const json_t *message);

/* Nothing more is sent, and every request, then or later, goes unanswered. May be repeated. */
void cv_rpc_client_close(CvRpcClient *rpc_client);

/* Its owner may be freed only once this holds. */
bool cv_rpc_client_is_idle(const CvRpcClient *rpc_client);
