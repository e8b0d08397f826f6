/* Decides whether a task's tool call may run: hooks, the session's rules, and then the user. */
#pragma once

#include "runtime/task/task.h"

/* What a model is told of a call that was cancelled before it began. */
#define CV_CALL_STOPPED "Not run: the task was stopped."

/* The hooks that were asked last, once cv_approval_decide has begun. */
typedef enum {
    CV_APPROVAL_GUARDS,
    CV_APPROVAL_PERMISSION_HOOKS,
} CvApprovalState;

/* The struct is embedded in its owner, and starts zeroed except for the first fields. */
typedef struct {
    /* Set by the owner, and borrowed until `wake`. */
    CvTask *task;
    CvSoon *wake;
    const char *call_id;
    CvAction action;
    const char *forbidden_by; /* what has already refused it, as "the toolset's deny_list" */

    CvHookOutcome outcome; /* of the latest hooks */
    char *refusal;         /* the result: NULL, or an owned explanation for the model */

    CvApprovalState state;
    bool is_hook_approved;
    bool is_cancelled;
    CvOp *question;  /* the open question, or the search for its facts */
    json_t *facts;   /* see approval_facts.h */
    json_t *offered; /* the rules that the question shows for "always", and so all that it grants */
    CvSoon step;
} CvApproval;

/* Runs the hooks that see a call first, and schedules `wake`. An owner that can rewrite the call
 * then steals `outcome.input`; if it is left there, the call is refused. */
void cv_approval_prepare(CvApproval *approval, const char *tool, const json_t *arguments);

/* Follows cv_approval_prepare, and schedules `wake` once it is decided. A denial goes on the task's
 * receipt. If the user cannot be asked, what would prompt is denied. */
void cv_approval_decide(CvApproval *approval);

/* Puts a call that something else has already refused on the receipt, with the rules' own reason if
 * they have one and else with `cause`, and sets `refusal`. */
void cv_approval_record_refusal(CvApproval *approval, const char *cause);

/* Withdraws any question to the user. May be repeated, in any state. */
void cv_approval_cancel(CvApproval *approval);

void cv_approval_clear(CvApproval *approval);
