/* One tool call of a model, from its arguments to its result.
 *
 * It is checked, judged and committed before it starts, and gets exactly one result, also when it
 * is refused or cancelled. */
#pragma once

#include "runtime/call/approval.h"

/* What a model is told of a call that began in a process that died. */
#define CV_UNKNOWN_OUTCOME                                                                         \
    "The outcome of this call is unknown: covey was interrupted while it ran, and has not run it " \
    "again. It may have taken effect in whole, in part or not at all. Check before you repeat it."

typedef struct CvCall CvCall;

/* Each state but the last names what the call waits for, and exactly one thing wakes it. */
typedef enum {
    CV_CALL_AWAITING_TURN,
    CV_CALL_AWAITING_INPUT_HOOKS,
    CV_CALL_AWAITING_PATHS,
    CV_CALL_AWAITING_APPROVAL,
    CV_CALL_AWAITING_COMMIT,
    CV_CALL_AWAITING_LEADER,
    CV_CALL_AWAITING_TOOL,
    CV_CALL_AWAITING_RESULT_HOOKS,
    CV_CALL_DONE,
} CvCallState;

/* A call is embedded in its owner: a batch (tool_batch.h) or an external agent. */
struct CvCall {
    /* The owner sets these once the call is initialised. */
    bool is_incomplete; /* the reply was cut off inside it */
    bool is_lost;       /* it began in a process that died */
    CvCall *leader;     /* a call that must start before this one does, or NULL */
    CvCall *led;        /* the call whose leader this is */
    CvCall *follower;   /* a call that begins when this one is done */
    CvCallback on_done; /* may free the call */
    void *user;

    bool is_abandoned; /* no one will read its result; may be set at any time */

    CvMessage *result; /* set by the time of `on_done`; the owner takes it */

    CvMessage *reply;
    const CvToolCall *request;
    CvCallState state;
    CvSoon step;
    CvInvocation invocation;
    CvApproval approval;
    bool has_run;
    bool is_cancelled;
};

/* Initialises the call at `index` of `reply`, which is borrowed until the call is done. */
void cv_call_init(CvCall *call, CvTask *task, CvMessage *reply, size_t index);

/* `on_done` runs once, from the loop. */
void cv_call_begin(CvCall *call);

/* May be repeated, in any state. The call must still be begun, and still gets its result. */
void cv_call_cancel(CvCall *call);
