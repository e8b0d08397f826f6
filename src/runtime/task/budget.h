/* One allowance of cost, tokens and time, and the arithmetic of spending from it.
 *
 * It knows nothing of tasks; runtime/task/spending.h joins them to their budgets. */
#pragma once

#include "base/loop.h"
#include "config/limits.h"

typedef struct {
    double cost;
    double tokens;
} CvAmount;

typedef struct {
    char *name;       /* "session", a name under `budgets`, or the ID of the task it was given to */
    const char *path; /* static: "budget", "budgets" or NULL, for where the file would set it */
    CvLimits limits;
    void *owner; /* the task that all its spenders are below, or NULL */

    CvAmount spent;
    CvAmount reserved; /* for the requests in flight */
    size_t in_flight;
    size_t active;        /* tasks that have begun to spend, and wait for no other */
    size_t finished;      /* tasks that have completed, */
    CvAmount by_finished; /* and what they spent */
    GQueue started;       /* the claims that wait, of tasks that have begun */
    GQueue fresh;         /* and of those that have not */
    bool is_announced;    /* as spent, in an event */

    size_t running;   /* the tasks on its clock, which goes while this is not 0 */
    uint64_t used_ms; /* before `since_ms`, when the clock last started */
    uint64_t since_ms;
    uv_loop_t *loop;
    CvTimer *timer; /* or NULL if it has no time limit */
    CvCallback on_tick;
    void *user; /* for `on_tick` */
} CvBudget;

/* Returns an owned budget. While its clock runs, `on_tick` is given it at intervals, and for the
 * last time when its time runs out. */
CvBudget *cv_budget_new(const char *name, const char *path, CvLimits limits, uv_loop_t *loop,
                        CvCallback on_tick);

/* A hundredth of its time limit, within bounds. */
uint64_t cv_budget_tick_ms(const CvBudget *budget);

bool cv_budget_is_out_of_time(const CvBudget *budget);

/* `total` grows by `part` times `factor`. */
void cv_amount_add(CvAmount *total, CvAmount part, double factor);

/* Each task starts and stops it in pairs. The time is the loop's, or while a session is being
 * restored, a record's. */
void cv_budget_start_clock(CvBudget *budget, uint64_t now_ms);
void cv_budget_stop_clock(CvBudget *budget, uint64_t now_ms);

bool cv_budget_is_spent(const CvBudget *budget);

/* Whether the requests in flight may use up what is left. */
bool cv_budget_is_promised(const CvBudget *budget);

/* Whether the active tasks and one more, whose requests take about `request`, could all finish. */
bool cv_budget_fits_another_task(const CvBudget *budget, CvAmount request);

/* Only for a spent budget. Return an owned error, and the details of CV_EVENT_BUDGET_EXCEEDED. */
GError *cv_budget_error(const CvBudget *budget);
json_t *cv_budget_describe(const CvBudget *budget);

/* Its limits, with each of cost and tokens that is reached doubled until there is room. */
CvLimits cv_budget_doubled(const CvBudget *budget);

/* As cv_budget_describe, with what cv_budget_doubled makes of that limit as "raised". */
json_t *cv_budget_describe_raise(const CvBudget *budget);

void cv_budget_free(CvBudget *budget);
