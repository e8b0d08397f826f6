#include "base/loop.h"

enum {
    /* Creating a loop is retried at this interval while covey has no free descriptor. */
    RETRY_MS = 100,
    MAX_RETRIES = 10 * 60 * 1000 / RETRY_MS,

    LATE_MS = 500,
    MAX_GRACE_MS = 30 * 1000,
};

typedef struct {
    uv_loop_t uv; /* first, so the loop converts back */
    uv_idle_t idle;
    GQueue scheduled;
} Loop;

struct CvTimer {
    uv_timer_t uv; /* first, so the handle converts back */
    uint64_t due_ms;
    uint64_t grace_ms; /* the longest extra wait if it fires late */
    CvCallback run;
    void *user;
};

uv_loop_t *cv_loop_new(void)
{
    Loop *loop = g_new0(Loop, 1);
    int status = uv_loop_init(&loop->uv);

    for (int i = 0; (status == UV_EMFILE || status == UV_ENFILE) && i < MAX_RETRIES; i++) {
        uv_sleep(RETRY_MS);
        status = uv_loop_init(&loop->uv);
    }
    if (status < 0)
        g_error("cannot create the event loop: %s", uv_strerror(status));
    uv_idle_init(&loop->uv, &loop->idle);
    return &loop->uv;
}

bool cv_loop_has_scheduled(const uv_loop_t *loop)
{
    return ((const Loop *)loop)->scheduled.head != NULL;
}

void cv_loop_free(uv_loop_t *loop)
{
    uv_close((uv_handle_t *)&((Loop *)loop)->idle, NULL);
    uv_run(loop, UV_RUN_NOWAIT);
    if (uv_loop_close(loop) != 0)
        g_error("a handle was left open on the event loop");
    g_free(loop);
}

/* Calls scheduled from here wait for the next turn, so that a chain cannot starve I/O. */
static void run_scheduled(uv_idle_t *idle)
{
    Loop *loop = (Loop *)idle->loop;

    for (guint left = loop->scheduled.length; left > 0 && loop->scheduled.head; left--) {
        CvSoon *soon = g_queue_pop_head_link(&loop->scheduled)->data;

        soon->scheduled = false;
        soon->run(soon->user);
    }
    if (!loop->scheduled.head)
        uv_idle_stop(idle);
}

void cv_soon_init(CvSoon *soon, uv_loop_t *loop, CvCallback run, void *user)
{
    *soon = (CvSoon){.link.data = soon, .loop = loop, .run = run, .user = user};
}

void cv_soon_schedule(CvSoon *soon)
{
    Loop *loop = (Loop *)soon->loop;

    if (soon->scheduled)
        return;
    soon->scheduled = true;
    g_queue_push_tail_link(&loop->scheduled, &soon->link);
    uv_idle_start(&loop->idle, run_scheduled);
}

void cv_soon_cancel(CvSoon *soon)
{
    if (!soon->scheduled)
        return;
    soon->scheduled = false;
    g_queue_unlink(&((Loop *)soon->loop)->scheduled, &soon->link);
}

/* A timer is late if the machine slept or covey was stopped. The operation that it limits may have
 * ended unnoticed, or have slept too, so the operation gets a little more time. */
static void on_elapsed(uv_timer_t *handle)
{
    CvTimer *timer = (CvTimer *)handle;
    uint64_t late_ms = uv_now(handle->loop) - timer->due_ms;
    uint64_t grace_ms = late_ms >= LATE_MS ? MIN(late_ms, timer->grace_ms) : 0;

    timer->grace_ms = 0;
    if (grace_ms > 0)
        uv_timer_start(handle, on_elapsed, grace_ms, 0);
    else
        timer->run(timer->user);
}

CvTimer *cv_timer_new(uv_loop_t *loop, CvCallback run, void *user)
{
    CvTimer *timer = g_new(CvTimer, 1);

    *timer = (CvTimer){.run = run, .user = user};
    uv_timer_init(loop, &timer->uv);
    return timer;
}

void cv_timer_start(CvTimer *timer, uint64_t delay_ms)
{
    timer->due_ms = uv_now(timer->uv.loop) + delay_ms;
    timer->grace_ms = MIN(delay_ms, MAX_GRACE_MS);
    uv_timer_start(&timer->uv, on_elapsed, delay_ms, 0);
}

void cv_timer_stop(CvTimer *timer)
{
    uv_timer_stop(&timer->uv);
}

bool cv_timer_is_running(const CvTimer *timer)
{
    return uv_is_active((const uv_handle_t *)&timer->uv);
}

void cv_timer_free(CvTimer *timer)
{
    cv_handle_free(timer);
}

static void free_closed(uv_handle_t *handle)
{
    g_free(handle);
}

void cv_handle_free(void *handle)
{
    if (handle)
        uv_close(handle, free_closed);
}
