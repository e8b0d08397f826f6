#include "io/shards.h"

#include <sys/resource.h>

#include "io/poller.h"

enum {
    /* This is also how many streams most servers allow on one HTTP/2 connection. */
    TRANSFERS_PER_SHARD = 100,
    DESCRIPTORS_PER_SHARD = TRANSFERS_PER_SHARD + 2,
    MOST_SPARE_DESCRIPTORS = 2048,
    IDLE_MS = 10000,
};

struct CvShards {
    uv_loop_t *loop;
    CvPoller *poller;
    GPtrArray *all;
    CvShardsHandler handler;
    void *user;
};

struct CvShard {
    CvShards *shards;
    CURLM *multi;
    CvTimer *timer;
    CvTimer *expiry;
    int transfers;
    int kind;
};

static void drive(CvShard *shard, curl_socket_t socket, int flags)
{
    const CvShardsHandler *handler = &shard->shards->handler;
    int unused = 0;

    curl_multi_socket_action(shard->multi, socket, flags, &unused);
    handler->after_io(shard->shards->user);
    for (const CURLMsg *message; (message = curl_multi_info_read(shard->multi, &unused));)
        handler->on_done(message->easy_handle, message->data.result);
}

static void on_socket_ready(int socket, int events, void *shard)
{
    int readable = events & CV_POLL_READ ? CURL_CSELECT_IN : 0;
    int writable = events & CV_POLL_WRITE ? CURL_CSELECT_OUT : 0;

    drive(shard, socket, readable | writable);
}

static void on_timeout(void *shard)
{
    drive(shard, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy G_GNUC_UNUSED, curl_socket_t socket, int what, void *user,
                        void *assigned G_GNUC_UNUSED)
{
    CvShard *shard = user;
    int readable = what & CURL_POLL_IN ? CV_POLL_READ : 0;
    int writable = what & CURL_POLL_OUT ? CV_POLL_WRITE : 0;

    if (what == CURL_POLL_REMOVE)
        cv_poller_forget(shard->shards->poller, socket);
    else
        cv_poller_watch(shard->shards->poller, socket, readable | writable, shard);
    return 0;
}

static int set_timer(CURLM *multi G_GNUC_UNUSED, long timeout_ms, void *user)
{
    CvShard *shard = user;

    if (timeout_ms < 0)
        cv_timer_stop(shard->timer);
    else
        cv_timer_start(shard->timer, (uint64_t)timeout_ms);
    return 0;
}

static void expire(void *shard)
{
    g_ptr_array_remove(((CvShard *)shard)->shards->all, shard);
}

static CvShard *add_shard(CvShards *shards, int kind)
{
    CvShard *shard = g_new(CvShard, 1);

    *shard = (CvShard){.shards = shards,
                       .kind = kind,
                       .multi = curl_multi_init(),
                       .timer = cv_timer_new(shards->loop, on_timeout, shard),
                       .expiry = cv_timer_new(shards->loop, expire, shard)};
    curl_multi_setopt(shard->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(shard->multi, CURLMOPT_SOCKETDATA, shard);
    curl_multi_setopt(shard->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(shard->multi, CURLMOPT_TIMERDATA, shard);
    /* By default the pool shrinks with the transfers, and closes connections between turns. */
    curl_multi_setopt(shard->multi, CURLMOPT_MAXCONNECTS, (long)TRANSFERS_PER_SHARD);
    g_ptr_array_add(shards->all, shard);
    return shard;
}

static void free_shard(void *data)
{
    CvShard *shard = data;

    curl_multi_cleanup(shard->multi);
    cv_timer_free(shard->timer);
    cv_timer_free(shard->expiry);
    g_free(shard);
}

CvShards *cv_shards_new(uv_loop_t *loop, CvShardsHandler handler, void *user)
{
    CvShards *shards = g_new(CvShards, 1);

    *shards = (CvShards){loop, cv_poller_new(loop, on_socket_ready),
                         g_ptr_array_new_with_free_func(free_shard), handler, user};
    return shards;
}

static CvShard *find_room(CvShards *shards, int kind)
{
    for (guint i = 0; i < shards->all->len; i++) {
        CvShard *shard = shards->all->pdata[i];

        if (shard->transfers < TRANSFERS_PER_SHARD && shard->kind == kind)
            return shard;
    }
    return add_shard(shards, kind);
}

CvShard *cv_shards_enter(CvShards *shards, int kind)
{
    CvShard *shard = find_room(shards, kind);

    shard->transfers++;
    cv_timer_stop(shard->expiry);
    return shard;
}

CURLM *cv_shard_multi(const CvShard *shard)
{
    return shard->multi;
}

void cv_shard_leave(CvShard *shard)
{
    if (--shard->transfers == 0)
        cv_timer_start(shard->expiry, IDLE_MS);
}

size_t cv_shards_capacity(void)
{
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);

    rlim_t usable = files.rlim_cur - MIN(files.rlim_cur / 2, MOST_SPARE_DESCRIPTORS);

    return MAX(MIN(usable, G_MAXINT) * TRANSFERS_PER_SHARD / DESCRIPTORS_PER_SHARD, 1);
}

void cv_shards_free(CvShards *shards)
{
    g_ptr_array_unref(shards->all);
    cv_poller_free(shards->poller);
    g_free(shards);
}
