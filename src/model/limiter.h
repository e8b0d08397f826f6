/* One limiter for each endpoint and key, through which all of a session's requests pass.
 *
 * A permit is asked for, perhaps several times, then spent on a request, and then released. */
#pragma once

#include "base/loop.h"
#include "model/lineup.h"

typedef struct CvLimiters CvLimiters;
typedef struct CvLane CvLane;

/* In the order in which they are served. */
typedef enum {
    CV_RANK_ROOT,
    CV_RANK_BEGUN, /* a task that is under way */
    CV_RANK_NEW,
    CV_RANK_COUNT,
} CvRank;

typedef enum {
    CV_PERMIT_UNUSED,
    CV_PERMIT_WAITING,  /* in a queue */
    CV_PERMIT_PROMISED, /* room is held for it */
    CV_PERMIT_SPENT,    /* its request is in flight */
} CvPermitState;

/* It lives inside its owner, and starts zeroed but for `wake` and `user`. */
typedef struct {
    /* It has waited, and should be asked for again. Must only take note and schedule. */
    CvCallback wake;
    void *user;

    /* The limiter's own. */
    CvPermitState state;
    CvLane *lane;
    CvRank rank;
    bool has_fallback;
    uint64_t arrival;
    uint64_t number; /* of its request */
    GList link;
} CvPermit;

/* Returns an owned, empty set. `most` is how many requests the session can have in flight. */
CvLimiters *cv_limiters_new(uv_loop_t *loop, size_t most);

/* Only once every permit is released. */
void cv_limiters_free(CvLimiters *limiters);

/* Whether the attempt's request may start now. If not, the permit waits, and is not to be asked for
 * again until it is woken; or, if the attempt had better fall back or give up, it is released and
 * `failure` is set. */
bool cv_permit_ask(CvPermit *permit, CvLimiters *limiters, const CvAttempt *attempt, CvRank rank,
                   CvFailure *failure);

/* Returns the owned reason why a permit for `model` waits. */
char *cv_permit_explain(const CvPermit *permit, const CvModel *model);

/* Its request starts. Only right after cv_permit_ask has said that it may. */
void cv_permit_spend(CvPermit *permit);

/* Learns from the outcome of its request. Returns how many milliseconds its model now cools
 * down for, or 0 if it was not refused. */
uint64_t cv_permit_note_reply(CvPermit *permit, const CvReply *reply);

/* Gives up what it holds, or its place in the queue, and may wake others. May be repeated. */
void cv_permit_release(CvPermit *permit);
