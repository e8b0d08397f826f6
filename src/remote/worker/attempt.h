/* One attempt at a turn, as its worker sees it: from the ticket until it is cleaned up. */
#pragma once

#include "remote/peer_channel.h"
#include "remote/worker/context.h"

typedef struct CvWorkerAttempt CvWorkerAttempt;

/* What a ticket says. Its strings are copied. */
typedef struct {
    const char *attempt_id;
    const char *session; /* its mailbox */
    const char *handle;  /* on the queue, or NULL if the ticket came directly */
    uint64_t lease_ms;
    const CvAgent *agent;
    bool needs_repository;
} CvWorkerAttemptTicket;

/* Runs whenever cv_worker_attempt_is_busy or cv_worker_attempt_is_over may have changed. It may
 * free an attempt that is over. */
typedef void (*CvWorkerAttemptFn)(CvWorkerAttempt *attempt, void *user);

/* Returns an owned attempt that contacts the ticket's session. The context must outlive it. */
CvWorkerAttempt *cv_worker_attempt_new(CvWorkerContext *context,
                                       const CvWorkerAttemptTicket *ticket,
                                       CvWorkerAttemptFn on_change, void *user);

/* Both are borrowed as long as the attempt. */
const char *cv_worker_attempt_id(const CvWorkerAttempt *attempt);
const CvAgent *cv_worker_attempt_agent(const CvWorkerAttempt *attempt);

/* Whether the attempt counts against the worker's capacity. It does not while it waits for its
 * tasks, its budget or the user; otherwise the tasks that it waits for might find no worker. */
bool cv_worker_attempt_is_busy(const CvWorkerAttempt *attempt);

bool cv_worker_attempt_is_over(const CvWorkerAttempt *attempt);

/* Takes in a packet for its channel. */
void cv_worker_attempt_receive(CvWorkerAttempt *attempt, const CvPacket *packet,
                               const json_t *header);

/* Notes that the attempt's ticket has come again. `handle` is NULL if it came directly. */
void cv_worker_attempt_note_ticket(CvWorkerAttempt *attempt, const char *handle);

/* Notes that the server found nobody at the session's mailbox. */
void cv_worker_attempt_note_absence(CvWorkerAttempt *attempt);

/* Stops the work and reports no more of it. The session is told once the work has stopped. */
void cv_worker_attempt_abandon(CvWorkerAttempt *attempt);

/* The attempt must be over. */
void cv_worker_attempt_free(CvWorkerAttempt *attempt);
