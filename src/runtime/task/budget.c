#include "runtime/task/budget.h"

#include "base/duration.h"
#include "base/error.h"

enum {
    /* Until some task has finished, the length of a task can only be guessed. */
    GUESSED_REQUESTS_PER_TASK = 3,
    SHORTEST_TICK_MS = 100,
    LONGEST_TICK_MS = 5000,
};

/* The limit that a spent budget has reached. */
typedef struct {
    CvErrorCode code;
    double used;
    double maximum;
} Breach;

static uint64_t used_ms(const CvBudget *budget)
{
    return budget->used_ms + (budget->running > 0 ? uv_now(budget->loop) - budget->since_ms : 0);
}

uint64_t cv_budget_tick_ms(const CvBudget *budget)
{
    return CLAMP(budget->limits.time_ms / 100, SHORTEST_TICK_MS, LONGEST_TICK_MS);
}

bool cv_budget_is_out_of_time(const CvBudget *budget)
{
    return budget->timer && used_ms(budget) >= budget->limits.time_ms;
}

static void wind_timer(CvBudget *budget, uint64_t spent_ms)
{
    uint64_t left_ms = budget->limits.time_ms - MIN(spent_ms, budget->limits.time_ms);

    cv_timer_start(budget->timer, MIN(left_ms, cv_budget_tick_ms(budget)));
}

static void tick(void *user)
{
    CvBudget *budget = user;

    if (!cv_budget_is_out_of_time(budget))
        wind_timer(budget, used_ms(budget));
    budget->on_tick(budget);
}

CvBudget *cv_budget_new(const char *name, const char *path, CvLimits limits, uv_loop_t *loop,
                        CvCallback on_tick)
{
    CvBudget *budget = g_new(CvBudget, 1);

    *budget = (CvBudget){
        .name = g_strdup(name), .path = path, .limits = limits, .loop = loop, .on_tick = on_tick};
    if (limits.time_ms > 0)
        budget->timer = cv_timer_new(loop, tick, budget);
    return budget;
}

void cv_amount_add(CvAmount *total, CvAmount part, double factor)
{
    total->cost += part.cost * factor;
    total->tokens += part.tokens * factor;
}

void cv_budget_start_clock(CvBudget *budget, uint64_t now_ms)
{
    if (budget->running++ > 0 || !budget->timer)
        return;
    budget->since_ms = now_ms;
    wind_timer(budget, budget->used_ms);
}

void cv_budget_stop_clock(CvBudget *budget, uint64_t now_ms)
{
    if (budget->running == 1 && budget->timer) {
        budget->used_ms += now_ms - MIN(budget->since_ms, now_ms);
        cv_timer_stop(budget->timer);
    }
    budget->running--;
}

/* Ten costs of 0.1 add up to a little less than 1. */
static bool reaches(double amount, double limit)
{
    return limit > 0 && amount >= limit * (1 - 1e-12);
}

static bool is_reached_by(const CvBudget *budget, CvAmount more, double factor)
{
    CvAmount total = budget->spent;

    cv_amount_add(&total, more, factor);
    return reaches(total.cost, budget->limits.cost) || reaches(total.tokens, budget->limits.tokens);
}

bool cv_budget_is_spent(const CvBudget *budget)
{
    return is_reached_by(budget, (CvAmount){0}, 0) || cv_budget_is_out_of_time(budget);
}

bool cv_budget_is_promised(const CvBudget *budget)
{
    return budget->in_flight > 0 && is_reached_by(budget, budget->reserved, 1);
}

bool cv_budget_fits_another_task(const CvBudget *budget, CvAmount request)
{
    double tasks = (double)budget->active + 1;

    if (budget->active == 0)
        return true;
    if (budget->finished > 0)
        return !is_reached_by(budget, budget->by_finished, tasks / (double)budget->finished);
    return !is_reached_by(budget, request, tasks * GUESSED_REQUESTS_PER_TASK);
}

static Breach find_breach(const CvBudget *budget)
{
    if (reaches(budget->spent.cost, budget->limits.cost))
        return (Breach){CV_ERROR_COST_BUDGET, budget->spent.cost, budget->limits.cost};
    if (reaches(budget->spent.tokens, budget->limits.tokens))
        return (Breach){CV_ERROR_TOKEN_BUDGET, budget->spent.tokens, budget->limits.tokens};
    return (Breach){budget->path ? CV_ERROR_TIME_BUDGET : CV_ERROR_TIMEOUT, (double)used_ms(budget),
                    (double)budget->limits.time_ms};
}

static char *format_amount(CvErrorCode code, double amount)
{
    if (code == CV_ERROR_COST_BUDGET)
        return g_strdup_printf("$%.6g", amount);
    if (code == CV_ERROR_TOKEN_BUDGET)
        return g_strdup_printf("%.0f tokens", amount);
    return cv_duration_format((uint64_t)amount);
}

static char *format_holder(const CvBudget *budget)
{
    if (!budget->owner)
        return g_strdup_printf("the budget '%s'", budget->name);
    return budget->path ? g_strdup("the session") : g_strdup_printf("task %s", budget->name);
}

GError *cv_budget_error(const CvBudget *budget)
{
    Breach breach = find_breach(budget);
    g_autofree char *holder = format_holder(budget);
    g_autofree char *used = format_amount(breach.code, breach.used);
    g_autofree char *maximum = format_amount(breach.code, breach.maximum);

    return g_error_new(CV_ERROR, breach.code, "budget exceeded: %s has used %s, and its %s is %s",
                       holder, used, cv_error_code_name(breach.code), maximum);
}

json_t *cv_budget_describe(const CvBudget *budget)
{
    Breach breach = find_breach(budget);
    const char *limit = cv_error_code_name(breach.code);
    g_autoptr(GError) error = cv_budget_error(budget);
    g_autofree char *used = format_amount(breach.code, breach.used);
    g_autofree char *maximum = format_amount(breach.code, breach.maximum);
    g_autofree char *path = budget->owner ? g_strjoin(".", "budget", limit, NULL)
                                          : g_strjoin(".", "budgets", budget->name, limit, NULL);

    return json_pack("{ss ss ss ss ss* ss}", "budget", budget->name, "limit", limit, "used", used,
                     "max", maximum, "config_path", budget->path ? path : NULL, "message",
                     error->message);
}

CvLimits cv_budget_doubled(const CvBudget *budget)
{
    CvLimits limits = budget->limits;

    while (reaches(budget->spent.cost, limits.cost) && limits.cost < CV_MAX_COST)
        limits.cost = MIN(2 * limits.cost, CV_MAX_COST);
    while (reaches(budget->spent.tokens, limits.tokens) && limits.tokens < CV_MAX_TOKENS)
        limits.tokens = MIN(2 * limits.tokens, CV_MAX_TOKENS);
    return limits;
}

json_t *cv_budget_describe_raise(const CvBudget *budget)
{
    CvErrorCode code = find_breach(budget).code;
    CvLimits limits = cv_budget_doubled(budget);
    g_autofree char *raised =
        format_amount(code, code == CV_ERROR_COST_BUDGET ? limits.cost : limits.tokens);
    json_t *details = cv_budget_describe(budget);

    cv_json_set_text(details, "raised", raised);
    return details;
}

void cv_budget_free(CvBudget *budget)
{
    cv_timer_free(budget->timer);
    g_free(budget->name);
    g_free(budget);
}
