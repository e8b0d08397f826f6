/* One attempt at a turn, as its session sees it: from the worker's first call until it is over.
 *
 * The fields are for the files of this folder. */
#pragma once

#include "remote/peer_channel.h"
#include "remote/session/context.h"
#include "runtime/task/lost_request.h"

typedef struct {
    /* Set by its runner, and borrowed from it. */
    CvDesk *desk;
    CvTask *task;
    CvSoon *wake;   /* scheduled when any of the next group changes, or an errand ends */
    CvClaim *claim; /* for the worker's requests */
    char **message; /* of the turn; cleared once it has joined the conversation */

    char *worker; /* its name, once it has said hello */
    char *loss;   /* why the tether was cut, or NULL */
    bool is_done;
    GError *error; /* with which it was done, or NULL */

    char *attempt;
    CvTether *tether; /* NULL once it is closed */
    bool has_job;
    GQueue errands;      /* the CvErrand of each request that awaits its reply */
    GHashTable *reports; /* by call ID: the `reported` of a call whose result is not recorded yet */
    size_t posted_length;  /* of the task's inbox: what the worker has been sent */
    bool knows_allowance;  /* since the last change of the conversation */
    CvOpenRequest request; /* to the model, whose usage would be lost with the worker */
} CvAssignment;

/* Something that the worker has asked for, and waits for. It lives inside its owner. */
typedef struct CvErrand {
    CvAssignment *assignment;
    json_int_t id;

    /* Optional. Asks it to end soon. May be repeated. */
    void (*cancel)(struct CvErrand *errand);
} CvErrand;

/* Returns an owned assignment with the first fields of `terms`. `peer` is the worker's mailbox. */
CvAssignment *cv_assignment_new(CvAssignment terms, const char *attempt, const char *peer);

/* Takes `job`, adds what may change later, and sends it. */
void cv_assignment_send_job(CvAssignment *assignment, json_t *job);

/* These three tell the worker of a change, if it has its job. */
void cv_assignment_send_inbox(CvAssignment *assignment);
void cv_assignment_send_rules(CvAssignment *assignment);
void cv_assignment_cancel(CvAssignment *assignment);

/* Nothing more is heard from its worker, which is told so. Its errands are cancelled and its claim
 * is released. Only once. */
void cv_assignment_close(CvAssignment *assignment);

/* Only once it is closed and has no errands. */
void cv_assignment_free(CvAssignment *assignment);

/* Makes `errand` the one that answers `request`. Its owner must keep it until cv_errand_end. */
void cv_errand_begin(CvErrand *errand, CvAssignment *assignment, const json_t *request);

/* Tells the worker that the reply will take a while, so that it can take other work. */
void cv_errand_hold(const CvErrand *errand);

/* Takes `reply`, adds what the worker needs to know of the task by now, and sends it unless the
 * assignment is closed. */
void cv_errand_end(CvErrand *errand, json_t *reply);
