/* The event loop, with deferred calls and timers. Only the loop's own thread may use them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <uv.h>

typedef void (*CvCallback)(void *user);

/* Returns an owned loop. Only a loop made here can run a CvSoon. Blocks while there are no
 * descriptors for it. */
uv_loop_t *cv_loop_new(void);

bool cv_loop_has_scheduled(const uv_loop_t *loop);

/* Aborts if a handle is still open, as that is a leak. */
void cv_loop_free(uv_loop_t *loop);

/* A call on a later turn of the loop. It is embedded in its owner and allocates nothing. */
typedef struct {
    GList link;
    uv_loop_t *loop;
    CvCallback run;
    void *user;
    bool scheduled;
} CvSoon;

/* `soon` must not move afterwards, nor be freed while it is scheduled. */
void cv_soon_init(CvSoon *soon, uv_loop_t *loop, CvCallback run, void *user);

/* Calls run in the order they were scheduled. Scheduling twice runs once. The callback may free
 * the owner of `soon`. */
void cv_soon_schedule(CvSoon *soon);

/* Withdraws the call if it is scheduled. */
void cv_soon_cancel(CvSoon *soon);

/* A one-shot timer that can be freed at any time, even from its own callback. */
typedef struct CvTimer CvTimer;

/* Returns an owned timer that is not running. */
CvTimer *cv_timer_new(uv_loop_t *loop, CvCallback run, void *user);

/* Replaces an earlier deadline. If the process is asleep at that time, the timer runs up to 30
 * seconds after it wakes, so that pending I/O is handled first. */
void cv_timer_start(CvTimer *timer, uint64_t delay_ms);
void cv_timer_stop(CvTimer *timer);
bool cv_timer_is_running(const CvTimer *timer);

/* Accepts NULL. */
void cv_timer_free(CvTimer *timer);

/* Closes a handle that was allocated on its own with g_new, and frees it once libuv lets go.
 * Accepts NULL. */
void cv_handle_free(void *handle);
