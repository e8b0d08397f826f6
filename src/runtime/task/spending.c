#include "runtime/task/spending.h"

#include "model/billing.h"
#include "runtime/task/budget_offer.h"
#include "runtime/task/progress.h"

enum {
    /* A request is assumed to take this much beyond its prompt, until some request takes more. */
    FIRST_SURPLUS_TOKENS = 1024
};

static void try_claim(CvReservation *claim, const CvBudget *reviewer);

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

static bool is_fresh(const CvReservation *claim)
{
    return !claim->task->account.has_begun && claim->task->is_background;
}

static GQueue *queue_for(const CvReservation *claim, CvBudget *budget)
{
    return is_fresh(claim) ? &budget->fresh : &budget->started;
}

/* Even with its budget spent, a parent waits for the requests in flight: failing at once would stop
 * its children, and lose replies that are being paid for. */
static bool must_wait(const CvReservation *claim, const CvBudget *budget)
{
    if (cv_budget_is_spent(budget))
        return budget->in_flight > 0 && claim->task->lifecycle.live_children > 0;
    return cv_budget_is_promised(budget) ||
           (is_fresh(claim) && !cv_budget_fits_another_task(budget, claim->estimate));
}

static bool is_sessions(const CvReservation *claim, const CvBudget *budget)
{
    return budget == claim->task->tree->root->account.own;
}

static void review(CvBudget *budget);

static void on_offer_closed(void *budget)
{
    review(budget);
}

/* This may open the question about raising the budget. */
static bool awaits_raise(const CvReservation *claim, const CvBudget *budget)
{
    return is_sessions(claim, budget) && cv_budget_is_spent(budget) &&
           cv_budget_offer_open(claim->task->tree, on_offer_closed);
}

static void review(CvBudget *budget)
{
    while (budget->started.head || budget->fresh.head) {
        GQueue *queue = budget->started.head ? &budget->started : &budget->fresh;
        CvReservation *claim = queue->head->data;

        if (must_wait(claim, budget) || awaits_raise(claim, budget))
            return;
        g_queue_unlink(queue, &claim->link);
        claim->obstacle = NULL;
        try_claim(claim, budget);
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
static void enqueue(CvReservation *claim, CvBudget *budget)
{
    claim->link.data = claim;
    claim->obstacle = budget;
    if (is_fresh(claim) && claim->task->depth > 1)
        g_queue_push_head_link(&budget->fresh, &claim->link);
    else
        g_queue_push_tail_link(queue_for(claim, budget), &claim->link);
    if (!claim->has_paused)
        cv_task_note_pause(claim->task, "waiting to see how much budget is left");
    claim->has_paused = true;
}

static void grant(CvReservation *claim)
{
    CvTask *task = claim->task;

    for (guint i = 0; i < count_budgets(task); i++) {
        budget_at(task, i)->in_flight++;
        cv_amount_add(&budget_at(task, i)->reserved, claim->estimate, 1);
    }
    if (claim->has_paused)
        cv_task_note_pause(task, NULL);
    claim->is_granted = true;
    task->account.has_begun = true;
    update_standing(task);
}

/* `reviewer` is the budget in whose queue the reservation was first, or NULL. */
static void try_claim(CvReservation *claim, const CvBudget *reviewer)
{
    for (guint i = 0; i < count_budgets(claim->task); i++) {
        CvBudget *budget = budget_at(claim->task, i);
        bool would_overtake = budget != reviewer && is_fresh(claim) && budget->started.head;

        if (would_overtake || must_wait(claim, budget) || awaits_raise(claim, budget)) {
            enqueue(claim, budget);
            return;
        }
    }
    claim->refusal = cv_account_check(claim->task);
    if (!claim->refusal)
        grant(claim);
    cv_soon_schedule(claim->wake);
}

static CvUsage price(const CvModel *model, int64_t input_tokens, int64_t output_tokens)
{
    CvUsage usage = {.input_tokens = input_tokens, .output_tokens = output_tokens};

    cv_billing_price(model, &usage);
    return usage;
}

void cv_reservation_make(CvReservation *claim, const CvModel *model, int64_t prompt_tokens)
{
    CvUpstream *upstream = claim->task->tree->upstream;
    int64_t surplus = MAX(claim->task->tree->all_budgets.largest_surplus, FIRST_SURPLUS_TOKENS);
    CvUsage estimate = model ? price(model, prompt_tokens, surplus) : (CvUsage){0};

    claim->prompt_tokens = prompt_tokens;
    claim->estimate = amount_of(&estimate);
    claim->has_paused = false;
    if (upstream) {
        upstream->claim(upstream, claim);
    } else if (!model || model->is_priced || !cv_account_limits_cost(claim->task)) {
        try_claim(claim, NULL);
    } else {
        claim->refusal = cv_unpriced_error(model->label);
        cv_soon_schedule(claim->wake);
    }
}

void cv_reservation_note_usage(CvReservation *claim, const CvUsage *usage)
{
    CvBudgets *all_budgets = &claim->task->tree->all_budgets;

    if (claim->is_granted)
        all_budgets->largest_surplus =
            MAX(all_budgets->largest_surplus, cv_usage_tokens(usage) - claim->prompt_tokens);
}

static void leave_queue(CvReservation *claim, CvBudget *budget)
{
    g_queue_unlink(queue_for(claim, budget), &claim->link);
    if (is_sessions(claim, budget) && !budget->started.head && !budget->fresh.head)
        cv_budget_offer_withdraw(&claim->task->tree->all_budgets.offer);
}

void cv_reservation_release(CvReservation *claim)
{
    CvTask *task = claim->task;

    if (task->tree->upstream)
        task->tree->upstream->release(task->tree->upstream, claim);
    if (claim->obstacle)
        leave_queue(claim, claim->obstacle);
    for (guint i = 0; claim->is_granted && i < count_budgets(task); i++) {
        budget_at(task, i)->in_flight--;
        cv_amount_add(&budget_at(task, i)->reserved, claim->estimate, -1);
    }
    claim->obstacle = NULL;
    claim->is_granted = false;
    g_clear_error(&claim->refusal);
    review_all(task);
}

void cv_budgets_clear(CvBudgets *all_budgets)
{
    g_clear_pointer(&all_budgets->named, g_hash_table_unref);
}
