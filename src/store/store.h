/* Where a session's records are kept. Callbacks follow the rules of base/op.h. */
#pragma once

#include "base/loop.h"
#include "base/op.h"
#include "core/event.h"

typedef struct CvStore CvStore;

/* `records` holds CvEvent and is borrowed for the call. */
typedef void (*CvRecordsFn)(const GPtrArray *records, void *user);

struct CvStore {
    /* Keeps all of `records` or none. They continue the numbers of the last commit, and are
     * borrowed until `done`. If any needs a sync, they are on disk by then. One at a time. */
    void (*commit)(CvStore *store, const GPtrArray *records, CvDoneFn done, void *user);

    /* Gives up to `limit` records from the one numbered `first`: none if that was never kept. */
    void (*read)(CvStore *store, uint64_t first, size_t limit, CvRecordsFn done, void *user);

    /* Only once nothing is pending. */
    void (*free)(CvStore *store);
};

/* Returns an owned store that lasts as long as the process. */
CvStore *cv_memory_store_new(uv_loop_t *loop);
