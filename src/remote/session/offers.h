/* The turns of a session that wait for a worker.
 *
 * An offer stays here until it is taken, and its ticket is only a pointer to it. So a ticket may
 * be lost or duplicated: it is put on the queue again whenever it might be missing, and the first
 * worker to answer gets the turn. */
#pragma once

#include "remote/protocol.h"
#include "runtime/task/task.h"

typedef struct CvOffers CvOffers;
typedef struct CvOffer CvOffer;

typedef struct {
    CvTask *task;
    bool is_urgent;
    const char *favourite; /* the mailbox of a worker to ask before the queue, or NULL */

    /* `worker` is a mailbox. Both strings are borrowed for the call; the offer is then freed. */
    void (*on_taken)(const char *attempt_id, const char *worker, void *user);
    void *user;
} CvOfferOptions;

/* Returns an owned, empty set. `bus` and `tree` must outlive it. */
CvOffers *cv_offers_new(CvBus *bus, CvTree *tree, uint64_t lease_ms);

/* Returns a borrowed handle, valid until the offer is taken or withdrawn. */
CvOffer *cv_offers_add(CvOffers *offers, const CvOfferOptions *options);

/* Frees the offer, and does not call `on_taken`. */
void cv_offers_withdraw(CvOffers *offers, CvOffer *offer);

/* Gives the offer to a worker that has answered. Does nothing if there is no such offer. */
void cv_offers_take(CvOffers *offers, const char *attempt_id, const char *worker);

/* Handles a packet with one of the offers' topics. Returns false for any other packet. */
bool cv_offers_receive(CvOffers *offers, const CvPacket *packet);

/* `outage` says why the server is out of reach; it is NULL once the server is back. */
void cv_offers_note_connection(CvOffers *offers, const char *outage);

/* The set must be empty. */
void cv_offers_free(CvOffers *offers);
