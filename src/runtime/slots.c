#include "runtime/slots.h"

static void grant_free_slots(CvSlots *slots)
{
    while (slots->free > 0 && (slots->urgent.head || slots->ordinary.head)) {
        GQueue *queue = slots->urgent.head ? &slots->urgent : &slots->ordinary;
        CvTicket *ticket = g_queue_pop_head_link(queue)->data;

        slots->free--;
        ticket->queue = NULL;
        ticket->is_granted = true;
        cv_soon_schedule(ticket->wake);
    }
}

void cv_slots_acquire(CvSlots *slots, CvTicket *ticket, bool is_urgent, CvSoon *wake)
{
    slots = slots->pool ? slots->pool : slots;
    *ticket = (CvTicket){
        .link.data = ticket,
        .queue = is_urgent ? &slots->urgent : &slots->ordinary,
        .wake = wake,
    };
    g_queue_push_tail_link(ticket->queue, &ticket->link);
    grant_free_slots(slots);
}

void cv_slots_release(CvSlots *slots, CvTicket *ticket)
{
    slots = slots->pool ? slots->pool : slots;
    if (ticket->queue)
        g_queue_unlink(ticket->queue, &ticket->link);
    slots->free += ticket->is_granted;
    *ticket = (CvTicket){0};
    grant_free_slots(slots);
}
