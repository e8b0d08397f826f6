/* One attempt at a turn, as its session sees it: from the worker's first call until it is over.
 *
 * The fields are for the files of this folder. */
#pragma once

#include "remote/peer_channel.h"
#include "remote/session/context.h"
#include "runtime/task/lost_request.h"

typedef struct {
    /* The runner sets these, and they are borrowed from it. */
    CvDispatchContext *context;
    CvTask *task;
    CvSoon *wake;               /* scheduled when any of the next group changes, or an RPC ends */
    CvReservation *reservation; /* for the worker's requests */
    char **message;             /* of the turn; cleared once it has joined the conversation */

    char *worker; /* its name, once it has said hello */
    char *loss;   /* why the channel was cut, or NULL */
    bool is_done;
    GError *error; /* the error that the attempt ended with, or NULL */

    char *attempt_id;
    CvPeerChannel *channel; /* NULL once it is closed */
    bool has_job;
    GQueue rpcs;         /* the CvRpc of each request that awaits its reply */
    GHashTable *reports; /* by call ID: the `reported` of a call whose result is not recorded yet */
    uint64_t last_sent;  /* the ID of the last message of the task's inbox that the worker has */
    bool knows_bytes_left; /* since the last change of the conversation */
    CvOpenRequest request; /* to the model, whose usage would be lost with the worker */
} CvSessionAttempt;

/* A request of the worker's that awaits its reply. The struct is embedded in its owner. */
typedef struct CvRpc {
    CvSessionAttempt *attempt;
    json_int_t id;

    /* Optional. Asks the RPC to end soon. May be repeated. */
    void (*cancel)(struct CvRpc *rpc);
} CvRpc;

/* Takes `job`, adds what may change later, and sends it. */
void cv_session_attempt_send_job(CvSessionAttempt *attempt, json_t *job);

/* These three tell the worker of a change, if it has its job. */
void cv_session_attempt_send_inbox(CvSessionAttempt *attempt);
void cv_session_attempt_send_rules(CvSessionAttempt *attempt);
void cv_session_attempt_cancel(CvSessionAttempt *attempt);

/* Asks each of its RPCs to end soon. */
void cv_session_attempt_cancel_rpcs(const CvSessionAttempt *attempt);

/* Makes `rpc` the one that answers `request`. Its owner must keep it until cv_rpc_end. */
void cv_rpc_begin(CvRpc *rpc, CvSessionAttempt *attempt, const json_t *request);

/* Tells the worker that the reply will take a while, so that it can take other work. */
void cv_rpc_hold(const CvRpc *rpc);

/* Takes `reply`, adds what the worker needs to know of the task by now, and sends it unless the
 * attempt is closed. */
void cv_rpc_end(CvRpc *rpc, json_t *reply);
