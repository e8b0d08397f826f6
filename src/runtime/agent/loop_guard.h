/* Detects a model that is stuck in a loop: the same calls in a row, or a short cycle of calls whose
 * results do not change. */
#pragma once

#include "runtime/task/task.h"

enum {
    CV_MAX_CYCLE_REPLIES = 8,
    CV_REMEMBERED_REPLIES = 32,
};

/* The latest replies of one kind. Private to the guard. */
typedef struct {
    /* Digests of the replies' calls and results, newest first, and a bit for each that waited. */
    uint64_t latest[CV_REMEMBERED_REPLIES];
    uint32_t patient;
    /* At index N - 1, how many replies have followed a cycle of length N. */
    int repeats[CV_MAX_CYCLE_REPLIES];
    int stale; /* replies in a row that were each among the latest, in whatever order */
} CvReplyRun;

/* Starts zeroed. */
typedef struct {
    uint64_t last_calls;
    int same_calls; /* replies in a row that have made those */
    CvReplyRun work;
    CvReplyRun polls; /* replies that only list, view or wait, when there is nothing to wait for */
} CvLoopGuard;

/* Call before the calls of `reply` run. Fails if they have been made too often in a row. */
bool cv_loop_guard_check_calls(CvLoopGuard *guard, const CvTask *task, const CvMessage *reply,
                               GError **error);

/* Call once the calls have run, and `history` ends with their results. Fails on a cycle. */
bool cv_loop_guard_check_results(CvLoopGuard *guard, const CvTask *task, const CvMessage *reply,
                                 const GPtrArray *history, GError **error);
