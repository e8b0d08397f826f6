/* Where a running session's records are kept. Callbacks follow the rules of base/op.h. */
#pragma once

#include "base/loop.h"
#include "base/op.h"
#include "store/database.h"

typedef struct CvStore CvStore;

/* `records` holds CvEvent. Both arguments are borrowed for the call. */
typedef void (*CvRecordsFn)(const GPtrArray *records, const GError *error, void *user);

struct CvStore {
    /* Keeps all of `records` or none. They continue the numbers of the last commit, and are
     * borrowed until `done`. If any needs a sync, they are on disk by then. Calls never overlap. */
    void (*commit)(CvStore *store, const GPtrArray *records, CvDoneFn done, void *user);

    /* Gives the records that match, after any commit that has begun. It stops at the one that
     * brings them to about `max_bytes`. */
    void (*read)(CvStore *store, CvRecordQuery query, size_t max_bytes, CvRecordsFn done,
                 void *user);

    /* Whether a commit or a read is still to call back. */
    bool (*is_busy)(const CvStore *store);

    /* The store must not be busy. */
    void (*free)(CvStore *store);
};

/* Returns an owned store that works on a thread of its own. `database` must outlive it. */
CvStore *cv_store_new(uv_loop_t *loop, CvDatabase *database);
