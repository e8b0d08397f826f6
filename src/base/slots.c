#include "base/slots.h"

static void grant_first(GQueue *queue)
{
    CvTicket *ticket = g_queue_pop_head_link(queue)->data;

    ticket->queue = NULL;
    ticket->is_granted = true;
    cv_soon_schedule(ticket->wake);
}

static void grant_free_slots(CvSlots *slots)
{
    for (; slots->free > 0 && (slots->urgent.head || slots->ordinary.head); slots->free--)
        grant_first(slots->urgent.head ? &slots->urgent : &slots->ordinary);
    for (; slots->free > slots->reserved && slots->unreserved.head; slots->reserved++)
        grant_first(&slots->unreserved);
}

static void enqueue(CvSlots *slots, GQueue *queue, CvTicket *ticket, CvSoon *wake)
{
    *ticket = (CvTicket){
        .link.data = ticket,
        .queue = queue,
        .is_reservation = queue == &slots->unreserved,
        .wake = wake,
    };
    g_queue_push_tail_link(queue, &ticket->link);
    grant_free_slots(slots);
}

void cv_slots_acquire(CvSlots *slots, CvTicket *ticket, bool is_urgent, CvSoon *wake)
{
    enqueue(slots, is_urgent ? &slots->urgent : &slots->ordinary, ticket, wake);
}

void cv_slots_reserve(CvSlots *slots, CvTicket *ticket, CvSoon *wake)
{
    enqueue(slots, &slots->unreserved, ticket, wake);
}

void cv_slots_release(CvSlots *slots, CvTicket *ticket)
{
    if (ticket->queue)
        g_queue_unlink(ticket->queue, &ticket->link);
    if (ticket->is_reservation)
        slots->reserved -= ticket->is_granted;
    else
        slots->free += ticket->is_granted;
    *ticket = (CvTicket){0};
    grant_free_slots(slots);
}
