/* What the hooks of one stage have said. */
#pragma once

#include "hooks/hook.h"

/* Starts zeroed, and owns all that it points to but `refuser`. */
typedef struct {
    const CvHook *refuser; /* the hook that blocked, after which no other ran */
    char *reason;          /* its reason, or NULL */
    bool is_cancelled;
    bool allows;        /* the call is approved */
    bool asks;          /* the user must be asked */
    json_t *input;      /* the tool's arguments, if they were rewritten */
    char *response;     /* the tool's result, if it was rewritten */
    char *summary;      /* to use in place of a model's */
    GString *context;   /* for the model, or NULL */
    GPtrArray *remarks; /* strings for the user, or NULL */
} CvHookOutcome;

/* Records that `hook` blocked, unless another did. `reason` is NULL, or copied as one line. */
void cv_outcome_refuse(CvHookOutcome *outcome, const CvHook *hook, const char *reason);

/* Returns owned text such as "the stop hook 'x' (its reason)". A hook must have blocked. */
char *cv_outcome_cause(const CvHookOutcome *outcome);

/* Blank text, or NULL, adds nothing. */
void cv_outcome_add_context(CvHookOutcome *outcome, const char *text);

/* Takes `remark`. */
void cv_outcome_add_remark(CvHookOutcome *outcome, char *remark);

/* Leaves it zeroed. */
void cv_outcome_clear(CvHookOutcome *outcome);
