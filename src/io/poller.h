/* Watches many sockets, and under load reads them in batches.
 *
 * A model sends a few bytes every few milliseconds, and each read costs about the same whatever
 * its size. With hundreds of streams open, looking at them less often makes each read carry
 * several deltas. The sockets have a poll set of their own, so the rest of the loop is never
 * slowed. */
#pragma once

#include "base/loop.h"
#include "os/os.h"

typedef struct CvPoller CvPoller;

/* `events` is a set of CV_POLL flags. `owner` is what was given to cv_poller_watch. */
typedef void (*CvPollerFn)(int socket, int events, void *owner);

/* Returns an owned poller. `on_ready` may watch and forget any socket. */
CvPoller *cv_poller_new(uv_loop_t *loop, CvPollerFn on_ready);

/* Starts or changes a watch. `owner` is not NULL, and is borrowed until the socket is forgotten. */
void cv_poller_watch(CvPoller *poller, int socket, int events, void *owner);

/* Call before the socket is closed. */
void cv_poller_forget(CvPoller *poller, int socket);

/* Closes none of the sockets. */
void cv_poller_free(CvPoller *poller);
