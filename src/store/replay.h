/* Reads a session's records in order, and checks that none is missing and that each belongs to the
 * root or to a task that has started. It can go on as the session grows. These calls block. */
#pragma once

#include "store/database.h"

#define CV_REPLAY_ALL UINT64_MAX

typedef struct {
    CvDatabase *database; /* borrowed */
    bool omits_text;      /* as in CvRecordQuery */
    uint64_t count;       /* of the records visited */
    GHashTable *tasks;    /* the IDs seen so far */
} CvReplay;

/* Returns a replay that is before the first record, and must be cleared. */
CvReplay cv_replay_start(CvDatabase *database);

/* Visits the records after those visited before, up to the number `last` or until `visit` returns
 * false. Fails at one that is damaged or out of order. */
bool cv_replay_advance(CvReplay *replay, uint64_t last, CvVisitFn visit, void *user,
                       GError **error);

/* Accepts a zeroed replay. */
void cv_replay_clear(CvReplay *replay);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvReplay, cv_replay_clear)
