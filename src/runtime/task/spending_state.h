/* The budget state of a session, a task and a request. Only spending.c changes it. */
#pragma once

#include "base/op.h"
#include "runtime/task/budget.h"

typedef struct CvTask CvTask;

/* The question whether to raise the session's budget. It starts zeroed. */
typedef struct {
    CvOp *question;   /* while it is open */
    bool is_declined; /* until the root's next turn */
    CvCallback on_closed;
} CvBudgetOffer;

/* A session keeps its budgets here. The struct starts zeroed. */
typedef struct {
    GHashTable *named;
    /* The most that a request has taken beyond the estimate of its prompt. */
    int64_t largest_surplus;
    CvBudgetOffer offer;
    uint64_t checkpoint_ms; /* when the passing of time was last recorded */
} CvBudgets;

/* A task keeps its part in the budgets here. The struct starts zeroed. */
typedef struct {
    GPtrArray *budgets; /* all that bind it, or NULL */
    CvBudget *own;      /* or NULL */
    bool has_begun;     /* it has been granted a reservation */
    bool is_active;     /* it counts in the `active` of its budgets */
    bool is_on_clock;   /* and in their `running` */
} CvAccount;

/* This holds budget for one request. Its owner embeds it, and sets only the first fields. */
typedef struct {
    CvTask *task;
    CvSoon *wake;
    bool takes_notice; /* a notice can go into its request */

    GError *refusal; /* for the owner to take */
    int64_t prompt_tokens;
    CvAmount estimate;
    GList link;
    CvBudget *obstacle; /* while it waits */
    bool has_paused;
    bool is_granted;
} CvReservation;
