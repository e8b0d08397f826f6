/* Notices a model that goes round in circles: the same calls in a row, or a short cycle of calls
 * whose results do not change. */
#pragma once

#include "runtime/task.h"

enum {
    CV_MAX_CYCLE_REPLIES = 8
};

/* The latest replies of one kind. Private to the guard. */
typedef struct {
    struct {
        uint64_t digest; /* of its calls and their results */
        bool is_patient;
    } latest[CV_MAX_CYCLE_REPLIES];    /* the newest first */
    int repeats[CV_MAX_CYCLE_REPLIES]; /* by a cycle's length less 1: replies that have followed it
                                        */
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
