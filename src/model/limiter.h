/* One limiter for each endpoint and key, through which all of a session's requests pass.
 *
 * A permit is asked for, perhaps several times, then spent on a request, and then released. */
#pragma once

#include "base/loop.h"
#include "model/fallback_chain.h"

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
    uint64_t number;          /* of its request, among its model's */
    uint64_t endpoint_number; /* and among its endpoint's */
    bool had_company;         /* another was in flight when it was sent */
    bool is_answered;
    GList link;
} CvPermit;

/* Returns an owned, empty set. `most` is how many requests the session can have in flight. */
CvLimiters *cv_limiters_new(uv_loop_t *loop, size_t most);

/* Only once every permit is released. */
void cv_limiters_free(CvLimiters *limiters);

/* The model with that label has answered in this session, though not in this process. */
void cv_limiters_note_working(CvLimiters *limiters, const char *label);

/* Returns the owned list of the labels of the models that have answered. */
json_t *cv_limiters_list_working(const CvLimiters *limiters);

/* Whether the attempt's request may start now. If not, the permit waits, and is not to be asked for
 * again until it is woken; or, if the attempt had better fall back or give up, it is released and
 * `failure` is set. */
bool cv_permit_ask(CvPermit *permit, CvLimiters *limiters, CvAttempt *attempt, CvRank rank,
                   CvFailure *failure);

/* Returns the owned reason why a permit for `model` waits. */
char *cv_permit_explain(const CvPermit *permit, const CvModel *model);

/* Its request starts. Only right after cv_permit_ask has said that it may. */
void cv_permit_spend(CvPermit *permit);

/* Its request has begun to bring output. May be repeated. */
void cv_permit_note_output(CvPermit *permit, const CvModel *model);

/* What the limiter makes of a request that failed. */
typedef struct {
    /* The endpoint is down or was given too much at once, so this is not one of the five tries. */
    bool is_excused;
    uint64_t cool_down_ms; /* that the next try waits in the limiter's queue, or 0 */
} CvRetryAdvice;

/* Learns from the outcome of its request. */
CvRetryAdvice cv_permit_note_reply(CvPermit *permit, CvAttempt *attempt, const CvReply *reply);

/* Gives up what it holds, or its place in the queue, and may wake others. May be repeated. */
void cv_permit_release(CvPermit *permit);
