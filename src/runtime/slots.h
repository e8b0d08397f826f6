/* A fixed number of places, and the queue for them.
 *
 * A slot is held for one model request or harness process, never for a whole task, so a parent that
 * waits for its children cannot keep them from running. */
#pragma once

#include "base/loop.h"

typedef struct CvSlots {
    struct CvSlots *pool; /* if set, the places are those of that one */
    size_t free;
    GQueue urgent;
    GQueue ordinary;
} CvSlots;

/* A claim on one slot. It lives inside its owner, and starts zeroed. */
typedef struct {
    GList link;
    GQueue *queue; /* while it waits */
    bool is_granted;
    CvSoon *wake;
} CvTicket;

/* Schedules `wake` once the ticket has a slot. Urgent tickets go first; otherwise the oldest. */
void cv_slots_acquire(CvSlots *slots, CvTicket *ticket, bool is_urgent, CvSoon *wake);

/* Gives up the ticket's slot or its place in the queue, if it has either. */
void cv_slots_release(CvSlots *slots, CvTicket *ticket);
