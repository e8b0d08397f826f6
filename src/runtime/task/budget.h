/* One limit of cost, tokens and time, and the arithmetic of spending from it.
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
    void *owner; /* the common ancestor of all tasks that spend it, or NULL */

    CvAmount spent;
    CvAmount reserved; /* for the requests in flight */
    size_t in_flight;
    size_t active;        /* tasks that have begun to spend, and wait for no other */
    size_t finished;      /* tasks that have completed, */
    CvAmount by_finished; /* and what they spent */
    GQueue started;       /* the waiting reservations of tasks that have begun */
    GQueue fresh;         /* and of those that have not */
    bool is_announced;    /* an event has said that it is spent */

    size_t running;   /* the tasks on its clock, which runs while this is not 0 */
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

/* Returns a hundredth of the time limit, within bounds. */
uint64_t cv_budget_tick_ms(const CvBudget *budget);

bool cv_budget_is_out_of_time(const CvBudget *budget);

/* `total` grows by `part` times `factor`. */
void cv_amount_add(CvAmount *total, CvAmount part, double factor);

/* Each task starts and stops the clock in pairs. `now_ms` is the loop's time or, while a session is
 * being restored, a record's. */
void cv_budget_start_clock(CvBudget *budget, uint64_t now_ms);
void cv_budget_stop_clock(CvBudget *budget, uint64_t now_ms);

bool cv_budget_is_spent(const CvBudget *budget);

/* Whether the requests in flight may use up what is left. */
bool cv_budget_is_promised(const CvBudget *budget);

/* Whether the active tasks and one more, whose requests take about `request`, could all finish. */
bool cv_budget_fits_another_task(const CvBudget *budget, CvAmount request);

/* The budget must be spent. These return an owned error, and CV_EVENT_BUDGET_EXCEEDED's details. */
GError *cv_budget_error(const CvBudget *budget);
json_t *cv_budget_describe(const CvBudget *budget);

/* Returns the limits, with each reached limit of cost or tokens doubled until there is room. */
CvLimits cv_budget_doubled(const CvBudget *budget);

/* Like cv_budget_describe, and adds the limit from cv_budget_doubled as "raised". */
json_t *cv_budget_describe_raise(const CvBudget *budget);

void cv_budget_free(CvBudget *budget);
