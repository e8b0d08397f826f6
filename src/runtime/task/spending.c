#include "runtime/task/spending.h"

#include "model/billing.h"
#include "runtime/task/budget_offer.h"
#include "runtime/task/progress.h"

enum {
    /* A request is assumed to take this much beyond its prompt, until some request takes more. */
    FIRST_SURPLUS_TOKENS = 1024
};

static void try_reservation(CvReservation *reservation, const CvBudget *reviewer);

static guint count_budgets(const CvTask *task)
{
    return task && task->account.budgets ? task->account.budgets->len : 0;
}

static CvBudget *budget_at(const CvTask *task, guint index)
{
    return task->account.budgets->pdata[index];
}

static GError *announce(CvTask *task, CvBudget *budget)
{
    if (!budget->is_announced)
        cv_task_note_details(task, CV_EVENT_BUDGET_EXCEEDED, cv_budget_describe(budget));
    budget->is_announced = true;
    return cv_budget_error(budget);
}

static void fail_if_bound(CvTask *task, CvBudget *budget)
{
    if (!cv_task_is_working(task) || count_budgets(task) == 0 ||
        !g_ptr_array_find(task->account.budgets, budget, NULL))
        return;

    g_autoptr(GError) error = announce(task, budget);

    cv_task_fail(task, error);
}

/* A resumed session counts time up to the last record, so a quiet session must write records. */
static void record_passing_time(CvTree *tree, const CvBudget *budget)
{
    uint64_t now_ms = uv_now(budget->loop);

    if (now_ms - tree->all_budgets.checkpoint_ms < cv_budget_tick_ms(budget) / 2)
        return;
    tree->all_budgets.checkpoint_ms = now_ms;
    cv_task_record(tree->root, cv_task_new_record(tree->root, CV_EVENT_CHECKPOINT));
}

static void on_tick(void *user)
{
    CvBudget *budget = user;
    CvTree *tree = budget->user;

    if (!cv_budget_is_out_of_time(budget)) {
        record_passing_time(tree, budget);
        return;
    }
    if (budget->owner) {
        fail_if_bound(budget->owner, budget);
        return;
    }
    fail_if_bound(tree->root, budget);
    for (guint i = 0; i < tree->tasks->len; i++)
        fail_if_bound(tree->tasks->pdata[i], budget);
}

static CvBudget *new_budget(const CvTask *task, const char *name, const char *path, CvLimits limits)
{
    CvBudget *budget = cv_budget_new(name, path, limits, task->loop, on_tick);

    budget->user = task->tree;
    return budget;
}

static CvBudget *find_named(const CvTask *task, const char *name)
{
    CvBudgets *all_budgets = &task->tree->all_budgets;
    const CvNode *definitions = cv_team_get(task->agent->config->team, "budgets");

    if (!all_budgets->named)
        all_budgets->named =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)cv_budget_free);
    if (!g_hash_table_contains(all_budgets->named, name))
        g_hash_table_insert(
            all_budgets->named, (char *)name,
            new_budget(task, name, "budgets", cv_limits_read(cv_node_get(definitions, name))));
    return g_hash_table_lookup(all_budgets->named, name);
}

static void bind_to(CvAccount *account, CvBudget *budget)
{
    if (!account->budgets)
        account->budgets = g_ptr_array_new();
    if (!g_ptr_array_find(account->budgets, budget, NULL))
        g_ptr_array_add(account->budgets, budget);
}

static void bind_all(CvTask *task)
{
    const CvNode *names = cv_node_get(task->agent->config->node, "budgets");

    for (guint i = 0; i < count_budgets(task->parent); i++)
        bind_to(&task->account, budget_at(task->parent, i));
    for (size_t i = 0; i < cv_node_count(names); i++)
        bind_to(&task->account, find_named(task, cv_node_at(names, i)->text));
    if (task->account.own)
        bind_to(&task->account, task->account.own);
}

void cv_account_open(CvTask *task, CvLimits limits)
{
    if (cv_limits_are_set(limits)) {
        task->account.own = task->parent ? new_budget(task, task->id, NULL, limits)
                                         : new_budget(task, "session", "budget", limits);
        task->account.own->owner = task;
    }
    bind_all(task);
}

static bool is_fresh(const CvReservation *reservation)
{
    return !reservation->task->account.has_begun && reservation->task->is_background;
}

static GQueue *queue_for(const CvReservation *reservation, CvBudget *budget)
{
    return is_fresh(reservation) ? &budget->fresh : &budget->started;
}

/* Even with its budget spent, a parent waits for the requests in flight: failing at once would stop
 * its children, and lose replies that are being paid for. */
static bool must_wait(const CvReservation *reservation, const CvBudget *budget)
{
    if (cv_budget_is_spent(budget))
        return budget->in_flight > 0 && reservation->task->lifecycle.live_children > 0;
    return cv_budget_is_promised(budget) ||
           (is_fresh(reservation) && !cv_budget_fits_another_task(budget, reservation->estimate));
}

static bool is_sessions(const CvReservation *reservation, const CvBudget *budget)
{
    return budget == reservation->task->tree->root->account.own;
}

static void review(CvBudget *budget);

static void on_offer_closed(void *budget)
{
    review(budget);
}

/* This may open the question about raising the budget. */
static bool awaits_raise(const CvReservation *reservation, const CvBudget *budget)
{
    return is_sessions(reservation, budget) && cv_budget_is_spent(budget) &&
           cv_budget_offer_open(reservation->task->tree, on_offer_closed);
}

static void review(CvBudget *budget)
{
    while (budget->started.head || budget->fresh.head) {
        GQueue *queue = budget->started.head ? &budget->started : &budget->fresh;
        CvReservation *reservation = queue->head->data;

        if (must_wait(reservation, budget) || awaits_raise(reservation, budget))
            return;
        g_queue_unlink(queue, &reservation->link);
        reservation->obstacle = NULL;
        try_reservation(reservation, budget);
    }
}

static void review_all(const CvTask *task)
{
    for (guint i = 0; i < count_budgets(task); i++)
        review(budget_at(task, i));
}

void cv_account_set_clock(CvTask *task, bool is_on, uint64_t now_ms)
{
    if (is_on == task->account.is_on_clock)
        return;
    for (guint i = 0; i < count_budgets(task); i++) {
        if (is_on)
            cv_budget_start_clock(budget_at(task, i), now_ms);
        else
            cv_budget_stop_clock(budget_at(task, i), now_ms);
    }
    task->account.is_on_clock = is_on;
}

/* How a task counts in its budgets: see `active` and `running` of CvBudget. */
typedef struct {
    bool is_active;
    bool is_on_clock;
} Standing;

static void set_standing(CvTask *task, Standing standing)
{
    for (guint i = 0; i < count_budgets(task); i++) {
        CvBudget *budget = budget_at(task, i);

        budget->active = budget->active + standing.is_active - task->account.is_active;
    }
    task->account.is_active = standing.is_active;
    cv_account_set_clock(task, standing.is_on_clock, uv_now(task->loop));
}

static void update_standing(CvTask *task)
{
    bool is_working = cv_task_is_working(task);
    bool is_spending =
        task->is_background && task->account.has_begun && task->lifecycle.live_children == 0;

    set_standing(task, (Standing){.is_active = is_working && is_spending,
                                  .is_on_clock = is_working && task->status != CV_STATUS_QUEUED});
}

static CvAmount amount_of(const CvUsage *usage)
{
    return (CvAmount){usage->cost, (double)cv_usage_tokens(usage)};
}

void cv_account_update(CvTask *task)
{
    bool has_completed = task->account.is_active && task->lifecycle.phase == CV_PHASE_COMMITTING &&
                         task->lifecycle.outcome == CV_STATUS_COMPLETED;

    for (guint i = 0; has_completed && i < count_budgets(task); i++) {
        budget_at(task, i)->finished++;
        cv_amount_add(&budget_at(task, i)->by_finished, amount_of(&task->result->usage), 1);
    }
    if (!task->parent && task->status == CV_STATUS_QUEUED)
        task->tree->all_budgets.offer.is_declined = false;
    update_standing(task);
    review_all(task);
}

void cv_account_rebind(CvTask *task)
{
    set_standing(task, (Standing){0});
    review_all(task);
    g_clear_pointer(&task->account.budgets, g_ptr_array_unref);
    bind_all(task);
    update_standing(task);
}

bool cv_account_limits_cost(const CvTask *task)
{
    for (guint i = 0; i < count_budgets(task); i++) {
        if (cv_limits_need_prices(budget_at(task, i)->limits))
            return true;
    }
    return false;
}

static CvBudget *find_spent(const CvTask *task)
{
    for (guint i = 0; i < count_budgets(task); i++) {
        if (cv_budget_is_spent(budget_at(task, i)))
            return budget_at(task, i);
    }
    return NULL;
}

bool cv_account_is_spent(const CvTask *task)
{
    return find_spent(task) != NULL;
}

GError *cv_account_check(CvTask *task)
{
    CvBudget *spent = find_spent(task);

    return spent ? announce(task, spent) : NULL;
}

static void charge(CvTask *task, CvAmount amount)
{
    for (guint i = 0; i < count_budgets(task); i++)
        cv_amount_add(&budget_at(task, i)->spent, amount, 1);
    review_all(task);
}

void cv_account_charge(CvTask *task, const CvUsage *usage)
{
    charge(task, amount_of(usage));
}

void cv_account_restore_charge(CvTask *task, const json_t *details)
{
    charge(task, (CvAmount){json_number_value(json_object_get(details, "cost")),
                            json_number_value(json_object_get(details, "tokens"))});
}

GError *cv_unpriced_error(const char *model)
{
    return g_error_new(CV_ERROR, CV_ERROR_FAILED,
                       "%s has no known price, so a cost limit could not hold it; give the model a "
                       "'cost' in the team file, or limit tokens instead",
                       model);
}

void cv_account_clear(CvAccount *account)
{
    g_clear_pointer(&account->budgets, g_ptr_array_unref);
    g_clear_pointer(&account->own, cv_budget_free);
}

/* The children of a task that has begun are part of its work, and go before other new tasks. */
static void enqueue(CvReservation *reservation, CvBudget *budget)
{
    reservation->link.data = reservation;
    reservation->obstacle = budget;
    if (is_fresh(reservation) && reservation->task->depth > 1)
        g_queue_push_head_link(&budget->fresh, &reservation->link);
    else
        g_queue_push_tail_link(queue_for(reservation, budget), &reservation->link);
    if (!reservation->has_paused)
        cv_task_note_pause(reservation->task, "waiting to see how much budget is left");
    reservation->has_paused = true;
}

static void grant(CvReservation *reservation)
{
    CvTask *task = reservation->task;

    for (guint i = 0; i < count_budgets(task); i++) {
        budget_at(task, i)->in_flight++;
        cv_amount_add(&budget_at(task, i)->reserved, reservation->estimate, 1);
    }
    if (reservation->has_paused)
        cv_task_note_pause(task, NULL);
    reservation->is_granted = true;
    task->account.has_begun = true;
    update_standing(task);
}

/* `reviewer` is the budget in whose queue the reservation was first, or NULL. */
static void try_reservation(CvReservation *reservation, const CvBudget *reviewer)
{
    for (guint i = 0; i < count_budgets(reservation->task); i++) {
        CvBudget *budget = budget_at(reservation->task, i);
        bool would_overtake = budget != reviewer && is_fresh(reservation) && budget->started.head;

        if (would_overtake || must_wait(reservation, budget) || awaits_raise(reservation, budget)) {
            enqueue(reservation, budget);
            return;
        }
    }
    reservation->refusal = cv_account_check(reservation->task);
    if (!reservation->refusal)
        grant(reservation);
    cv_soon_schedule(reservation->wake);
}

static CvUsage price(const CvModel *model, int64_t input_tokens, int64_t output_tokens)
{
    CvUsage usage = {.input_tokens = input_tokens, .output_tokens = output_tokens};

    cv_billing_price(model, &usage);
    return usage;
}

void cv_reservation_make(CvReservation *reservation, const CvModel *model, int64_t prompt_tokens)
{
    CvUpstream *upstream = reservation->task->tree->upstream;
    int64_t surplus =
        MAX(reservation->task->tree->all_budgets.largest_surplus, FIRST_SURPLUS_TOKENS);
    CvUsage estimate = model ? price(model, prompt_tokens, surplus) : (CvUsage){0};

    reservation->prompt_tokens = prompt_tokens;
    reservation->estimate = amount_of(&estimate);
    reservation->has_paused = false;
    if (upstream) {
        upstream->reserve(upstream, reservation);
    } else if (!model || model->is_priced || !cv_account_limits_cost(reservation->task)) {
        try_reservation(reservation, NULL);
    } else {
        reservation->refusal = cv_unpriced_error(model->label);
        cv_soon_schedule(reservation->wake);
    }
}

void cv_reservation_note_usage(CvReservation *reservation, const CvUsage *usage)
{
    CvBudgets *all_budgets = &reservation->task->tree->all_budgets;

    if (reservation->is_granted)
        all_budgets->largest_surplus =
            MAX(all_budgets->largest_surplus, cv_usage_tokens(usage) - reservation->prompt_tokens);
}

static void leave_queue(CvReservation *reservation, CvBudget *budget)
{
    g_queue_unlink(queue_for(reservation, budget), &reservation->link);
    if (is_sessions(reservation, budget) && !budget->started.head && !budget->fresh.head)
        cv_budget_offer_withdraw(&reservation->task->tree->all_budgets.offer);
}

void cv_reservation_release(CvReservation *reservation)
{
    CvTask *task = reservation->task;

    if (task->tree->upstream)
        task->tree->upstream->release(task->tree->upstream, reservation);
    if (reservation->obstacle)
        leave_queue(reservation, reservation->obstacle);
    for (guint i = 0; reservation->is_granted && i < count_budgets(task); i++) {
        budget_at(task, i)->in_flight--;
        cv_amount_add(&budget_at(task, i)->reserved, reservation->estimate, -1);
    }
    reservation->obstacle = NULL;
    reservation->is_granted = false;
    g_clear_error(&reservation->refusal);
    review_all(task);
}

void cv_budgets_clear(CvBudgets *all_budgets)
{
    g_clear_pointer(&all_budgets->named, g_hash_table_unref);
}
