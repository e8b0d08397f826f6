/* One limiter for each endpoint and key, through which all of a session's requests pass.
 *
 * A permit is asked for, perhaps several times, then spent on a request, and then released. */
#pragma once

#include "base/loop.h"
#include "model/fallback_chain.h"

typedef struct CvLimiters CvLimiters;
typedef struct CvLane CvLane;

/* Ranks are served in this order. */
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

/* A permit is embedded in its owner, and starts zeroed except for `wake` and `user`. */
typedef struct {
    /* Called when a waiting permit should be asked for again. Must only take note and schedule. */
    CvCallback wake;
    void *user;

    /* The remaining members are private to the limiter. */
    CvPermitState state;
    CvLane *lane;
    CvRank rank;
    bool has_fallback;
    uint64_t arrival;
    uint64_t number;          /* of its request, among its model's */
    uint64_t endpoint_number; /* and among its endpoint's */
    bool was_concurrent;      /* another request was in flight when this one was sent */
    bool is_answered;
    GList link;
} CvPermit;

/* Returns an owned, empty set. `most` is how many requests the session can have in flight. */
CvLimiters *cv_limiters_new(uv_loop_t *loop, size_t most);

/* Every permit must be released first. */
void cv_limiters_free(CvLimiters *limiters);

/* Records that the model with that label answered in this session, in an earlier process. */
void cv_limiters_note_working(CvLimiters *limiters, const char *label);

/* Returns the owned list of the labels of the models that have answered. */
json_t *cv_limiters_list_working(const CvLimiters *limiters);

/* Returns whether the attempt's request may start now. If not, the permit waits, and must not be
 * asked for again until it is woken. If the attempt should fall back or give up instead, the permit
 * is released and `failure` is set. */
bool cv_permit_ask(CvPermit *permit, CvLimiters *limiters, CvAttempt *attempt, CvRank rank,
                   CvFailure *failure);

/* Returns the owned reason why a permit for `model` waits. */
char *cv_permit_explain(const CvPermit *permit, const CvModel *model);

/* Records that the request starts. Call it right after cv_permit_ask has returned true. */
void cv_permit_spend(CvPermit *permit);

/* Records that the request has begun to produce output. May be repeated. */
void cv_permit_note_output(CvPermit *permit, const CvModel *model);

/* What the limiter makes of a request that failed. */
typedef struct {
    /* The endpoint is down or overloaded, so the failure does not count as one of the tries. */
    bool is_excused;
    uint64_t cool_down_ms; /* how long the next try waits in the limiter's queue, or 0 */
} CvRetryAdvice;

/* Learns from the outcome of its request. */
CvRetryAdvice cv_permit_note_reply(CvPermit *permit, CvAttempt *attempt, const CvReply *reply);

/* Gives up what it holds, or its place in the queue, and may wake others. May be repeated. */
void cv_permit_release(CvPermit *permit);
