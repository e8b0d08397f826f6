/* One attempt at a turn, as its worker sees it: from the ticket until nothing of it is left. */
#pragma once

#include "remote/peer_channel.h"
#include "remote/worker/context.h"

typedef struct CvStint CvStint;

/* What a ticket says. Its strings are copied. */
typedef struct {
    const char *attempt;
    const char *session; /* its mailbox */
    const char *handle;  /* on the queue, or NULL if it came straight */
    uint64_t lease_ms;
    const CvAgent *agent;
    bool needs_repository;
} CvStintTicket;

/* Runs whenever cv_stint_is_busy or cv_stint_is_over may have changed. It may free a stint that is
 * over. */
typedef void (*CvStintFn)(CvStint *stint, void *user);

/* Returns an owned stint that calls the ticket's session. `shop` is borrowed as long. */
CvStint *cv_stint_new(CvWorkshop *shop, const CvStintTicket *ticket, CvStintFn on_change,
                      void *user);

/* Both are borrowed as long as the stint. */
const char *cv_stint_attempt(const CvStint *stint);
const CvAgent *cv_stint_agent(const CvStint *stint);

/* Whether it counts against the worker's capacity: not while it waits for its tasks, its budget or
 * the user, or those that it waits for might find no worker. */
bool cv_stint_is_busy(const CvStint *stint);

bool cv_stint_is_over(const CvStint *stint);

/* Takes in a packet for its tether. */
void cv_stint_receive(CvStint *stint, const CvPacket *packet, const json_t *header);

/* Its ticket has come again. `handle` is NULL if it came straight. */
void cv_stint_note_ticket(CvStint *stint, const char *handle);

/* The server says that nobody is at its session's mailbox. */
void cv_stint_note_absence(CvStint *stint);

/* Stops its work and reports no more of it. The session is told once that has stopped. */
void cv_stint_abandon(CvStint *stint);

/* Only once it is over. */
void cv_stint_free(CvStint *stint);
