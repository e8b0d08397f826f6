#include "model/limiter.h"

#include <string.h>

#include "base/duration.h"
#include "base/text.h"
#include "model/concurrency.h"
#include "model/rate_state.h"

struct CvLimiters {
    uv_loop_t *loop;
    size_t most;
    GHashTable *by_account;
    json_t *working; /* its keys are the labels of the models that have answered */
    uint64_t arrivals;
};

typedef struct {
    CvLimiters *all;
    GPtrArray *lanes;
    size_t cap;       /* the least max_parallel of its models, or 0 */
    size_t usual_cap; /* the provider's, or 0 */
    CvConcurrency learnt;
    CvOutage outage;
    const CvPermit *probe; /* during an outage, the permit that tests the endpoint; or NULL */
    int64_t refused_at_us;
    int64_t cool_until_us;
    size_t waiting; /* these three count the permits of all lanes */
    size_t promised;
    size_t in_flight;
    CvTimer *timer; /* runs while a permit waits for a set time */
} Limiter;

/* One model's queue in a limiter. A model that is held up does not block the others. */
struct CvLane {
    Limiter *limiter;
    char *model_id;
    /* A fallback obeys only its own cool-downs. Providers count by model, and a fallback would be
     * useless if it waited for the model that it replaces. */
    bool is_fallback;
    CvRateState rate;
    GQueue queues[CV_RANK_COUNT];
    size_t waiting_with_fallback;
    size_t promised;
};

static void free_lane(void *data)
{
    CvLane *lane = data;

    cv_rate_state_clear(&lane->rate);
    g_free(lane->model_id);
    g_free(lane);
}

static void free_limiter(void *data)
{
    Limiter *limiter = data;

    cv_outage_clear(&limiter->outage);
    g_ptr_array_unref(limiter->lanes);
    g_free(limiter);
}

CvLimiters *cv_limiters_new(uv_loop_t *loop, size_t most)
{
    CvLimiters *limiters = g_new(CvLimiters, 1);

    *limiters = (CvLimiters){
        .loop = loop,
        .most = most,
        .working = json_object(),
        .by_account = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_limiter)};
    return limiters;
}

void cv_limiters_free(CvLimiters *limiters)
{
    g_hash_table_unref(limiters->by_account);
    json_decref(limiters->working);
    g_free(limiters);
}

void cv_limiters_note_working(CvLimiters *limiters, const char *label)
{
    if (label)
        json_object_set_new(limiters->working, label, json_true());
}

json_t *cv_limiters_list_working(const CvLimiters *limiters)
{
    json_t *labels = json_array();

    for (void *each = json_object_iter(limiters->working); each;
         each = json_object_iter_next(limiters->working, each))
        json_array_append_new(labels, json_string(json_object_iter_key(each)));
    return labels;
}

static Limiter *find_limiter(CvLimiters *limiters, const CvModel *model)
{
    /* A scripted model has no account. */
    const char *account = model->endpoint.account ? model->endpoint.account : "";
    Limiter *limiter = g_hash_table_lookup(limiters->by_account, account);

    if (!limiter) {
        limiter = g_new(Limiter, 1);
        *limiter = (Limiter){.all = limiters, .lanes = g_ptr_array_new_with_free_func(free_lane)};
        g_hash_table_insert(limiters->by_account, g_strdup(account), limiter);
    }
    if (model->max_parallel > 0 && (limiter->cap == 0 || model->max_parallel < limiter->cap))
        limiter->cap = model->max_parallel;
    limiter->outage.has_answered |= json_object_get(limiters->working, model->label) != NULL;
    limiter->usual_cap = MAX(limiter->usual_cap, model->provider->max_parallel);
    return limiter;
}

static CvLane *find_lane(Limiter *limiter, const char *model_id)
{
    for (guint i = 0; i < limiter->lanes->len; i++) {
        CvLane *lane = limiter->lanes->pdata[i];

        if (strcmp(lane->model_id, model_id) == 0)
            return lane;
    }

    CvLane *lane = g_new(CvLane, 1);

    *lane = (CvLane){.limiter = limiter, .model_id = g_strdup(model_id)};
    g_ptr_array_add(limiter->lanes, lane);
    return lane;
}

static size_t cap_of(const Limiter *limiter)
{
    size_t cap = limiter->cap > 0 ? limiter->cap : limiter->usual_cap;

    return cap > 0 ? MIN(cap, limiter->all->most) : limiter->all->most;
}

static size_t limit_of(const Limiter *limiter)
{
    size_t learnt = limiter->learnt.limit;

    return learnt > 0 ? MIN(learnt, cap_of(limiter)) : cap_of(limiter);
}

static bool is_down(const Limiter *limiter)
{
    return cv_outage_is_on(&limiter->outage);
}

static int64_t cool_until_us(const CvLane *lane)
{
    const Limiter *limiter = lane->limiter;
    int64_t until_us =
        MAX(lane->rate.cool_until_us, lane->is_fallback ? 0 : limiter->cool_until_us);

    return is_down(limiter) ? MAX(until_us, limiter->outage.next_probe_us) : until_us;
}

static int64_t opens_at_us(const CvLane *lane, size_t promised)
{
    return MAX(cool_until_us(lane), cv_rate_state_allowed_at_us(&lane->rate, promised));
}

static bool is_down_for_good(const Limiter *limiter, int64_t now_us)
{
    return limiter->outage.is_hopeless && now_us < limiter->outage.next_probe_us;
}

static bool is_hopeless(const CvLane *lane, int64_t now_us)
{
    return (lane->rate.is_hopeless && now_us < lane->rate.cool_until_us) ||
           is_down_for_good(lane->limiter, now_us);
}

/* A promised permit keeps its room from newer permits while it waits for a session slot. The root
 * task may still take that room, so a promise is checked again before it is spent. */
static bool may_start(const CvPermit *permit, int64_t now_us)
{
    const CvLane *lane = permit->lane;
    const Limiter *limiter = lane->limiter;
    bool heeds_promises = permit->state != CV_PERMIT_PROMISED && permit->rank != CV_RANK_ROOT;
    size_t taken = limiter->in_flight + (heeds_promises ? limiter->promised : 0);

    if (limiter->probe && limiter->probe != permit)
        return false;
    return taken < limit_of(limiter) &&
           now_us >= opens_at_us(lane, heeds_promises ? lane->promised : 0);
}

/* Adds `change`, which is 1 or -1, to the counts of permits in its state. */
static void tally(const CvPermit *permit, int change)
{
    CvLane *lane = permit->lane;

    switch (permit->state) {
    case CV_PERMIT_UNUSED:
        break;
    case CV_PERMIT_WAITING:
        lane->limiter->waiting += (size_t)change;
        lane->waiting_with_fallback += permit->has_fallback ? (size_t)change : 0;
        break;
    case CV_PERMIT_PROMISED:
        lane->limiter->promised += (size_t)change;
        lane->promised += (size_t)change;
        break;
    case CV_PERMIT_SPENT:
        lane->limiter->in_flight += (size_t)change;
        break;
    }
}

/* A permit whose promise is taken back goes to the head of its queue, and so keeps its turn. */
static void set_state(CvPermit *permit, CvPermitState state)
{
    Limiter *limiter = permit->lane->limiter;
    GQueue *queue = &permit->lane->queues[permit->rank];

    if (state == CV_PERMIT_PROMISED && is_down(limiter))
        limiter->probe = permit;
    else if (state != CV_PERMIT_SPENT && limiter->probe == permit)
        limiter->probe = NULL;
    if (permit->state == CV_PERMIT_WAITING)
        g_queue_unlink(queue, &permit->link);
    if (state == CV_PERMIT_WAITING && permit->state == CV_PERMIT_PROMISED)
        g_queue_push_head_link(queue, &permit->link);
    else if (state == CV_PERMIT_WAITING)
        g_queue_push_tail_link(queue, &permit->link);
    tally(permit, -1);
    permit->state = state;
    tally(permit, 1);
}

/* During an outage, permits go in order of arrival, whatever their rank. Otherwise a few requests
 * that always fail could make every probe, and the outage would never seem to end. */
static bool goes_before(const CvPermit *one, const CvPermit *other)
{
    if (one->rank != other->rank && !is_down(one->lane->limiter))
        return one->rank < other->rank;
    return one->arrival < other->arrival;
}

static CvPermit *first_in(const CvLane *lane)
{
    CvPermit *first = NULL;

    for (CvRank rank = 0; rank < CV_RANK_COUNT; rank++) {
        const GList *head = lane->queues[rank].head;

        if (head && (!first || goes_before(head->data, first)))
            first = head->data;
    }
    return first;
}

static CvPermit *next_to_start(const Limiter *limiter, int64_t now_us)
{
    CvPermit *next = NULL;

    for (guint i = 0; i < limiter->lanes->len; i++) {
        CvPermit *first = first_in(limiter->lanes->pdata[i]);

        if (first && may_start(first, now_us) && (!next || goes_before(first, next)))
            next = first;
    }
    return next;
}

static bool must_leave(const CvPermit *permit, int64_t now_us)
{
    return is_hopeless(permit->lane, now_us) ||
           (permit->has_fallback && now_us < opens_at_us(permit->lane, 0));
}

/* Wakes the permits that should wait no longer. Their owners learn why when they ask again. */
static void dismiss_waiters(CvLane *lane, int64_t now_us)
{
    if (now_us >= opens_at_us(lane, 0) ||
        (lane->waiting_with_fallback == 0 && !is_hopeless(lane, now_us)))
        return;
    for (CvRank rank = 0; rank < CV_RANK_COUNT; rank++) {
        for (GList *link = lane->queues[rank].head; link;) {
            CvPermit *permit = link->data;

            link = link->next;
            if (must_leave(permit, now_us)) {
                set_state(permit, CV_PERMIT_UNUSED);
                permit->wake(permit->user);
            }
        }
    }
}

static void serve(void *user);

static void serve_after(Limiter *limiter, uint64_t delay_ms)
{
    if (!limiter->timer)
        limiter->timer = cv_timer_new(limiter->all->loop, serve, limiter);
    cv_timer_start(limiter->timer, delay_ms);
}

/* Releasing a permit wakes the next one, but the end of a cool-down needs a timer. */
static void set_timer(Limiter *limiter, int64_t now_us)
{
    int64_t next_us = G_MAXINT64;

    for (guint i = 0; i < limiter->lanes->len; i++) {
        const CvLane *lane = limiter->lanes->pdata[i];
        const CvPermit *first = first_in(lane);
        size_t promised = first && first->rank != CV_RANK_ROOT ? lane->promised : 0;

        if (first && opens_at_us(lane, promised) > now_us)
            next_us = MIN(next_us, opens_at_us(lane, promised));
    }
    if (next_us == G_MAXINT64)
        g_clear_pointer(&limiter->timer, cv_timer_free);
    else
        serve_after(limiter, (uint64_t)(next_us - now_us) / 1000 + 1);
}

static void serve(void *user)
{
    Limiter *limiter = user;

    if (limiter->waiting == 0 && !limiter->timer)
        return;

    int64_t now_us = g_get_monotonic_time();

    for (guint i = 0; i < limiter->lanes->len; i++)
        dismiss_waiters(limiter->lanes->pdata[i], now_us);
    for (CvPermit *next; (next = next_to_start(limiter, now_us));) {
        set_state(next, CV_PERMIT_PROMISED);
        next->wake(next->user);
    }
    set_timer(limiter, now_us);
}

/* A limit that was learnt a while ago says little about the next burst of requests. */
static void forget_limit_if_idle(Limiter *limiter, int64_t now_us)
{
    if (limiter->in_flight + limiter->promised + limiter->waiting > 0)
        return;
    cv_outage_expire(&limiter->outage, now_us);
    if (now_us - MAX(limiter->refused_at_us, limiter->cool_until_us) > G_TIME_SPAN_MINUTE)
        limiter->learnt = (CvConcurrency){0};
}

static void join(CvPermit *permit, CvLimiters *limiters, const CvAttempt *attempt, CvRank rank)
{
    permit->lane = find_lane(find_limiter(limiters, attempt->model), attempt->model->id);
    permit->lane->is_fallback |= attempt->place > 0 && attempt->purpose == CV_PURPOSE_TURN;
    permit->rank = rank;
    permit->has_fallback = attempt->models_left > 0;
    permit->arrival = limiters->arrivals++;
    permit->is_answered = false;
    permit->link.data = permit;
}

static void turn_away(CvPermit *permit, CvAttempt *attempt, int64_t now_us, CvFailure *failure)
{
    const Limiter *limiter = permit->lane->limiter;

    attempt->mark.was_in_outage = is_down(limiter) && !limiter->outage.is_hopeless;
    if (is_down_for_good(limiter, now_us))
        cv_failure_set(failure, CV_FAILURE_FINAL,
                       "%s (covey waits ten minutes at most for a server that is down)",
                       limiter->outage.reason);
    else if (is_hopeless(permit->lane, now_us))
        cv_failure_set(failure, CV_FAILURE_FINAL, "%s", permit->lane->rate.refusal);
    else
        cv_failure_set(failure, CV_FAILURE_RATE_LIMIT, "%s is %s", attempt->model->label,
                       is_down(limiter) ? "down" : "rate limited");
    cv_permit_release(permit);
}

bool cv_permit_ask(CvPermit *permit, CvLimiters *limiters, CvAttempt *attempt, CvRank rank,
                   CvFailure *failure)
{
    int64_t now_us = g_get_monotonic_time();

    if (permit->state == CV_PERMIT_UNUSED) {
        join(permit, limiters, attempt, rank);
        forget_limit_if_idle(permit->lane->limiter, now_us);
    }
    if (must_leave(permit, now_us)) {
        turn_away(permit, attempt, now_us, failure);
        return false;
    }
    if (!permit->has_fallback)
        attempt->retry.tries -= cv_outage_refund(&permit->lane->limiter->outage, &attempt->mark);

    const CvPermit *first = first_in(permit->lane);
    bool would_overtake = permit->state == CV_PERMIT_UNUSED && first && goes_before(first, permit);
    bool is_allowed = !would_overtake && may_start(permit, now_us);

    set_state(permit, is_allowed ? CV_PERMIT_PROMISED : CV_PERMIT_WAITING);
    if (!is_allowed)
        serve_after(permit->lane->limiter, 0);
    return is_allowed;
}

char *cv_permit_explain(const CvPermit *permit, const CvModel *model)
{
    const CvLane *lane = permit->lane;
    size_t limit = limit_of(lane->limiter);
    int64_t left_us = opens_at_us(lane, lane->promised) - g_get_monotonic_time();

    if (is_down(lane->limiter))
        return g_strdup_printf("outage: waiting for %s to answer again", model->label);
    if (left_us > 0) {
        g_autofree char *left = cv_duration_format((uint64_t)left_us / 1000 + 1);

        return g_strdup_printf("rate limited: waiting %s for %s", left, model->label);
    }
    if (limit == lane->limiter->all->most)
        return g_strdup_printf("rate limited: waiting its turn for %s", model->label);
    return g_strdup_printf("%s: %s takes %zu request%s at once",
                           limit == cap_of(lane->limiter) ? "max_parallel" : "rate limited",
                           model->label, limit, cv_plural(limit));
}

void cv_permit_spend(CvPermit *permit)
{
    Limiter *limiter = permit->lane->limiter;

    permit->was_concurrent = limiter->in_flight > 0;
    permit->endpoint_number = ++limiter->outage.sent;
    set_state(permit, CV_PERMIT_SPENT);
    permit->number = ++permit->lane->rate.sent;
}

void cv_permit_note_output(CvPermit *permit, const CvModel *model)
{
    Limiter *limiter = permit->lane->limiter;

    if (permit->is_answered)
        return;
    permit->is_answered = true;
    cv_limiters_note_working(limiter->all, model->label);
    if (!cv_outage_note_answer(&limiter->outage, permit->endpoint_number))
        return;
    /* The refusals of a server that was down say nothing of how many requests it takes. */
    limiter->learnt = (CvConcurrency){0};
    limiter->probe = NULL;
    serve(limiter);
}

static void note_refusal(const CvPermit *permit, int64_t now_us)
{
    const CvRateState *rate = &permit->lane->rate;
    Limiter *limiter = permit->lane->limiter;

    limiter->refused_at_us = now_us;
    cv_concurrency_note_refusal(&limiter->learnt, limiter->in_flight - 1);
    /* A wait of hours is one model's daily quota, and does not apply to the other models. */
    if (!rate->is_hopeless)
        limiter->cool_until_us = MAX(limiter->cool_until_us, rate->cool_until_us);
}

/* A request that failed beside others may fit when fewer run at once. */
static bool failed_from_concurrency(const CvPermit *permit, const CvFailure *failure)
{
    return failure->cause == CV_CAUSE_SHARED_WINDOW &&
           (permit->was_concurrent || permit->lane->limiter->outage.sent > permit->endpoint_number);
}

CvRetryAdvice cv_permit_note_reply(CvPermit *permit, CvAttempt *attempt, const CvReply *reply)
{
    CvRateState *rate = &permit->lane->rate;
    Limiter *limiter = permit->lane->limiter;
    const CvFailure *failure = &reply->failure;
    CvOutageReport report = {permit->endpoint_number, failure, limiter->in_flight - 1,
                             &attempt->mark};

    cv_rate_state_note(rate, permit->number, reply);
    if (failure->kind == CV_FAILURE_NONE) {
        cv_permit_note_output(permit, attempt->model);
        if (limiter->waiting > 0 && permit->number > rate->sent_before_refusal)
            cv_concurrency_note_reply(&limiter->learnt, cap_of(limiter));
        return (CvRetryAdvice){0};
    }

    int64_t now_us = g_get_monotonic_time();
    int counted = attempt->mark.counted;
    bool is_outage =
        !permit->is_answered && cv_outage_note_failure(&limiter->outage, report, now_us);
    CvRetryAdvice advice = {.is_excused = is_outage || failed_from_concurrency(permit, failure)};

    /* If other faults have used up the tries, the start of an outage must not end the attempt. */
    if (attempt->mark.counted > counted && cv_outage_is_in_doubt(&limiter->outage, &attempt->mark))
        cv_retry_extend(&attempt->retry);
    if (cv_failure_is_refusal(failure))
        note_refusal(permit, now_us);
    if (cv_failure_is_refusal(failure) || is_outage)
        advice.cool_down_ms = (uint64_t)MAX(cool_until_us(permit->lane) - now_us, 0) / 1000;
    return advice;
}

void cv_permit_release(CvPermit *permit)
{
    if (permit->state == CV_PERMIT_UNUSED)
        return;
    set_state(permit, CV_PERMIT_UNUSED);
    serve(permit->lane->limiter);
}
