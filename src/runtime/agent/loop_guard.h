/* Notices a model that goes round in circles: the same calls in a row, or a short cycle of calls
 * whose results do not change. */
#pragma once

#include "runtime/task/task.h"

enum {
    CV_MAX_CYCLE_REPLIES = 8,
    CV_REMEMBERED_REPLIES = 32,
};

/* The latest replies of one kind. Private to the guard. */
typedef struct {
    /* The newest first: digests of their calls and results, and a bit for each that waited. */
    uint64_t latest[CV_REMEMBERED_REPLIES];
    uint32_t patient;
    /* By a cycle's length less 1, the replies that have followed it. */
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

/* Call once they have run, and `history` ends with their results. Fails if they close a cycle. */
bool cv_loop_guard_check_results(CvLoopGuard *guard, const CvTask *task, const CvMessage *reply,
                                 const GPtrArray *history, GError **error);
