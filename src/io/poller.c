#include "io/poller.h"

#include <errno.h>
#include <unistd.h>

enum {
    BATCH_FROM_SOCKETS = 64,
    /* The more streams there are, the less likely it is that anyone is watching one closely. */
    SOCKETS_PER_PAUSE_MS = 10,
    SHORTEST_PAUSE_MS = 30,
    LONGEST_PAUSE_MS = 45,
};

struct CvPoller {
    int set;
    uv_poll_t *poll;
    CvTimer *pause;
    GHashTable *owners; /* by socket */
    GArray *ready;      /* CvReadySocket */
    CvPollerFn on_ready;
};

static void on_any_ready(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    CvPoller *poller = poll->data;
    guint watched = g_hash_table_size(poller->owners);

    g_array_set_size(poller->ready, watched + 1);

    CvReadySocket *ready = &g_array_index(poller->ready, CvReadySocket, 0);
    int count = cv_os_poll_read(poller->set, ready, (int)poller->ready->len);

    if (watched >= BATCH_FROM_SOCKETS) {
        uv_poll_stop(poll);
        cv_timer_start(poller->pause,
                       CLAMP(watched / SOCKETS_PER_PAUSE_MS, SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS));
    }
    for (int i = 0; i < count; i++) {
        /* Look the owner up only now, as an earlier callback may have forgotten this socket. */
        void *owner = g_hash_table_lookup(poller->owners, GINT_TO_POINTER(ready[i].socket));

        if (owner)
            poller->on_ready(ready[i].socket, ready[i].events, owner);
    }
}

static void resume(void *user)
{
    CvPoller *poller = user;

    uv_poll_start(poller->poll, UV_READABLE, on_any_ready);
}

CvPoller *cv_poller_new(uv_loop_t *loop, CvPollerFn on_ready)
{
    CvPoller *poller = g_new(CvPoller, 1);

    *poller = (CvPoller){.set = cv_os_poll_open(),
                         .poll = g_new(uv_poll_t, 1),
                         .pause = cv_timer_new(loop, resume, poller),
                         .owners = g_hash_table_new(NULL, NULL),
                         .ready = g_array_new(FALSE, FALSE, sizeof(CvReadySocket)),
                         .on_ready = on_ready};
    if (poller->set < 0)
        g_error("cannot create a poll set: %s", g_strerror(errno));
    uv_poll_init(loop, poller->poll, poller->set);
    poller->poll->data = poller;
    resume(poller);
    return poller;
}

void cv_poller_watch(CvPoller *poller, int socket, int events, void *owner)
{
    g_hash_table_insert(poller->owners, GINT_TO_POINTER(socket), owner);
    cv_os_poll_watch(poller->set, socket, events);
}

void cv_poller_forget(CvPoller *poller, int socket)
{
    g_hash_table_remove(poller->owners, GINT_TO_POINTER(socket));
    cv_os_poll_forget(poller->set, socket);
}

void cv_poller_free(CvPoller *poller)
{
    cv_handle_free(poller->poll);
    cv_timer_free(poller->pause);
    close(poller->set);
    g_hash_table_unref(poller->owners);
    g_array_unref(poller->ready);
    g_free(poller);
}
