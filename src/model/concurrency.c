#include "model/concurrency.h"

#include <glib.h>

enum {
    MAX_DOUBLINGS = 5
};

void cv_concurrency_note_refusal(CvConcurrency *concurrency, size_t others)
{
    if (concurrency->last_rise > 0)
        concurrency->refused_rises = MIN(concurrency->refused_rises + 1, MAX_DOUBLINGS);
    concurrency->last_rise = 0;
    concurrency->replies = 0;
    /* A refusal with no other request in flight says nothing about concurrency. */
    if (others > 0)
        concurrency->limit = others;
}

void cv_concurrency_note_reply(CvConcurrency *concurrency, size_t most)
{
    unsigned doublings = concurrency->last_rise > 0 ? 0 : concurrency->refused_rises;

    if (concurrency->limit == 0 || ++concurrency->replies < concurrency->limit << doublings)
        return;
    if (concurrency->last_rise > 0)
        concurrency->refused_rises = 0;
    concurrency->last_rise = MAX(2 * concurrency->last_rise, 1);
    concurrency->limit += concurrency->last_rise;
    concurrency->replies = 0;
    if (concurrency->limit >= most)
        *concurrency = (CvConcurrency){0};
}
