#include "store/store.h"

typedef struct {
    CvStore store; /* first, so the handle converts back */
    GPtrArray *records;
    CvSoon committed;
    CvDoneFn on_committed;
    void *user;
} MemoryStore;

typedef struct {
    CvSoon soon;
    GPtrArray *records; /* borrowed from the store */
    CvRecordsFn done;
    void *user;
} Reading;

static void finish_commit(void *user)
{
    MemoryStore *memory = user;

    memory->on_committed(NULL, memory->user);
}

static void commit(CvStore *store, const GPtrArray *records, CvDoneFn done, void *user)
{
    MemoryStore *memory = (MemoryStore *)store;

    for (guint i = 0; i < records->len; i++)
        g_ptr_array_add(memory->records, cv_event_ref(records->pdata[i]));
    memory->on_committed = done;
    memory->user = user;
    cv_soon_schedule(&memory->committed);
}

static void finish_reading(void *user)
{
    g_autofree Reading *reading = user;
    g_autoptr(GPtrArray) records = reading->records;

    reading->done(records, reading->user);
}

static void read_records(CvStore *store, uint64_t first, size_t limit, CvRecordsFn done, void *user)
{
    const MemoryStore *memory = (MemoryStore *)store;
    Reading *reading = g_new(Reading, 1);

    *reading = (Reading){.records = g_ptr_array_new(), .done = done, .user = user};
    for (uint64_t i = first - 1; i < memory->records->len && reading->records->len < limit; i++)
        g_ptr_array_add(reading->records, memory->records->pdata[i]);
    cv_soon_init(&reading->soon, memory->committed.loop, finish_reading, reading);
    cv_soon_schedule(&reading->soon);
}

static void free_store(CvStore *store)
{
    MemoryStore *memory = (MemoryStore *)store;

    g_ptr_array_unref(memory->records);
    g_free(memory);
}

CvStore *cv_memory_store_new(uv_loop_t *loop)
{
    MemoryStore *memory = g_new(MemoryStore, 1);

    *memory =
        (MemoryStore){.store = {commit, read_records, free_store}, .records = cv_event_array_new()};
    cv_soon_init(&memory->committed, loop, finish_commit, memory);
    return &memory->store;
}
