/* A counting semaphore with a queue. A slot is held for one model request, harness process or
 * command, never for a whole task, so a waiting parent cannot keep its children from running. */
#pragma once

#include "base/loop.h"

typedef struct {
    size_t free;
    GQueue urgent;
    GQueue ordinary;
    GQueue unreserved; /* tickets that wait for a reservation */
    size_t reserved;
} CvSlots;

/* A request for one slot. It is embedded in its owner, and starts zeroed. */
typedef struct {
    GList link;
    GQueue *queue; /* while it waits */
    bool is_granted;
    bool is_reservation;
    CvSoon *wake;
} CvTicket;

/* Schedules `wake` once the ticket has a slot. Urgent tickets go first; otherwise the oldest. */
void cv_slots_acquire(CvSlots *slots, CvTicket *ticket, bool is_urgent, CvSoon *wake);

/* This is for work that must be prepared shortly before it asks for a slot. Schedules `wake` once a
 * slot is free that no one waits for or has reserved. A reservation holds back only other
 * reservations, so the slot may still be taken meanwhile. */
void cv_slots_reserve(CvSlots *slots, CvTicket *ticket, CvSoon *wake);

/* Gives up the ticket's slot, reservation or place in the queue, if it has one. */
void cv_slots_release(CvSlots *slots, CvTicket *ticket);
