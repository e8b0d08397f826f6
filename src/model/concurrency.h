/* Learns how many requests an endpoint takes at once. Does no I/O.
 *
 * A refusal lowers the limit to the number that the server still holds. After a round of replies it
 * rises by one, and then by twice as much each round. Each time that a rise is refused, the next
 * waits twice as many rounds. */
#pragma once

#include <stddef.h>

/* Starts zeroed. */
typedef struct {
    size_t limit;     /* 0 for none */
    size_t replies;   /* since it last changed */
    size_t last_rise; /* 0 if the last change was a fall */
    unsigned refused_rises;
} CvConcurrency;

/* `others` is the number of requests that were in flight beside the refused one. */
void cv_concurrency_note_refusal(CvConcurrency *concurrency, size_t others);

/* Counts a reply that came while requests were waiting. A limit that reaches `most` is lifted. */
void cv_concurrency_note_reply(CvConcurrency *concurrency, size_t most);
