#include "store/store.h"

#include <string.h>

#include "core/record_codec.h"

enum {
    BYTES_PER_RECORD = 1024 /* the assumed size of a record, without its long text */
};

/* The store has its own thread, as long searches may fill libuv's pool when a stop must commit. */
typedef struct {
    CvStore store; /* first, so the handle converts back */
    CvDatabase *database;
    GThread *thread;
    GAsyncQueue *waiting;
    GAsyncQueue *finished;
    uv_async_t *wakeup; /* keeps the loop alive only while a job is pending */
    size_t pending;
} Store;

/* A job with neither array tells the thread to end. */
typedef struct {
    const GPtrArray *to_commit;
    CvDoneFn on_committed;

    GPtrArray *found;
    CvRecordQuery query;
    size_t room;
    CvRecordsFn on_found;

    GError *error;
    void *user;
} Job;

static bool collect(CvEvent *record, void *user)
{
    Job *job = user;
    const char *text = cv_record_text(record);

    g_ptr_array_add(job->found, cv_event_ref(record));
    job->room -= MIN(job->room, BYTES_PER_RECORD + (text ? strlen(text) : 0));
    return job->room > 0;
}

static void *work(void *user)
{
    Store *store = user;

    for (;;) {
        Job *job = g_async_queue_pop(store->waiting);

        if (job->to_commit)
            cv_database_append(store->database, job->to_commit, &job->error);
        else if (job->found)
            cv_database_scan(store->database, job->query, collect, job, &job->error);
        else
            return NULL;
        g_async_queue_push(store->finished, job);
        uv_async_send(store->wakeup);
    }
}

static void finish(Job *job)
{
    if (job->to_commit)
        job->on_committed(job->error, job->user);
    else
        job->on_found(job->found, job->error, job->user);
    g_clear_pointer(&job->found, g_ptr_array_unref);
    g_clear_error(&job->error);
    g_free(job);
}

static void on_bell(uv_async_t *wakeup)
{
    Store *store = wakeup->data;

    for (Job *job = NULL; (job = g_async_queue_try_pop(store->finished));) {
        store->pending--;
        finish(job);
    }
    if (store->pending == 0)
        uv_unref((uv_handle_t *)wakeup);
}

static void submit(Store *store, Job job)
{
    store->pending++;
    uv_ref((uv_handle_t *)store->wakeup);
    g_async_queue_push(store->waiting, g_memdup2(&job, sizeof job));
}

static void commit(CvStore *store, const GPtrArray *records, CvDoneFn done, void *user)
{
    submit((Store *)store, (Job){.to_commit = records, .on_committed = done, .user = user});
}

static void read_records(CvStore *store, CvRecordQuery query, size_t max_bytes, CvRecordsFn done,
                         void *user)
{
    submit((Store *)store, (Job){.found = cv_event_array_new(),
                                 .query = query,
                                 .room = max_bytes,
                                 .on_found = done,
                                 .user = user});
}

static void free_store(CvStore *handle)
{
    Store *store = (Store *)handle;
    Job last = {0};

    g_assert(store->pending == 0);
    g_async_queue_push(store->waiting, &last);
    g_thread_join(store->thread);
    g_async_queue_unref(store->waiting);
    g_async_queue_unref(store->finished);
    cv_handle_free(store->wakeup);
    g_free(store);
}

static bool is_busy(const CvStore *store)
{
    return ((const Store *)store)->pending > 0;
}

CvStore *cv_store_new(uv_loop_t *loop, CvDatabase *database)
{
    Store *store = g_new(Store, 1);

    *store = (Store){.store = {commit, read_records, is_busy, free_store},
                     .database = database,
                     .waiting = g_async_queue_new(),
                     .finished = g_async_queue_new(),
                     .wakeup = g_new(uv_async_t, 1)};
    uv_async_init(loop, store->wakeup, on_bell);
    uv_unref((uv_handle_t *)store->wakeup);
    store->wakeup->data = store;
    store->thread = g_thread_new("store", work, store);
    return &store->store;
}
