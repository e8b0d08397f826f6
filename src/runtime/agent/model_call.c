#include "runtime/agent/model_call.h"

#include "runtime/task/hooks.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/metering.h"
#include "runtime/task/progress.h"
#include "runtime/task/spending.h"

/* Each state names what the call waits for. Exactly one thing wakes the call in each state;
 * cancelling only makes that happen sooner. */
typedef enum {
    AWAITING_BUDGET,
    AWAITING_SLOT,
    AWAITING_PERMIT,
    AWAITING_COMMIT,
    AWAITING_REPLY,
    AWAITING_RETRY,
} CallState;

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvTask *task;
    CvPurpose purpose;
    const CvModelCallHandler *handler;
    void *user;

    CallState state;
    CvSoon step;
    CvReservation reservation;
    CvTicket ticket;
    CvPermit permit;
    CvFallbackChain *fallback_chain; /* kept here, as the agent's may be replaced meanwhile */
    CvAttempt attempt;
    CvRequestMeter meter;
    char *complaint; /* why the provider threw the last reply away, or NULL */
    CvOp *request;
    CvTimer *backoff;
    GError *error;
} ModelCall;

void cv_draft_clear(CvDraft *draft)
{
    g_free(draft->system);
    g_ptr_array_unref(draft->history);
}

/* Budget comes before the slot, or new tasks that wait for budget could hold every slot. */
static void reserve_budget(ModelCall *call)
{
    call->state = AWAITING_BUDGET;
    if (!call->task->account.budgets && !call->task->tree->upstream) {
        cv_soon_schedule(&call->step);
        return;
    }

    g_auto(CvDraft) draft = call->handler->make_draft(call->user);

    cv_reservation_make(&call->reservation, call->attempt.model,
                        (int64_t)cv_prompt_bytes(&draft.prompt) / CV_GUESSED_BYTES_PER_TOKEN);
}

/* After the root, a task that has begun or that someone is blocked on goes first: that gives whole
 * results sooner, and keeps fewer histories in memory. */
static CvRank rank_of(const CvTask *task)
{
    if (!task->parent)
        return CV_RANK_ROOT;
    return task->status != CV_STATUS_QUEUED || !task->is_background ? CV_RANK_BEGUN : CV_RANK_NEW;
}

/* The root needs no slot. A call that returns from the limiter has already queued for a slot. */
static void acquire_slot(ModelCall *call)
{
    CvTask *task = call->task;
    bool is_urgent = rank_of(task) != CV_RANK_NEW || call->state == AWAITING_PERMIT;

    call->state = AWAITING_SLOT;
    cv_task_note_activity(task, "waiting for a slot");
    if (task->parent)
        cv_slots_acquire(&task->tree->services->slots, &call->ticket, is_urgent, &call->step);
    else
        cv_soon_schedule(&call->step);
}

static void start_meter(ModelCall *call)
{
    g_auto(CvDraft) draft = call->handler->make_draft(call->user);

    call->meter = (CvRequestMeter){
        .task = call->task,
        .model = call->attempt.model,
        .input_tokens = cv_prompt_guess_tokens(&draft.prompt, call->task->context.tokens)};
    cv_request_meter_start(&call->meter);
}

static void commit(ModelCall *call)
{
    cv_task_note_running(call->task);
    if (call->handler->on_slot)
        call->handler->on_slot(call->user);
    start_meter(call);
    call->state = AWAITING_COMMIT;
    cv_journal_wait(call->task->tree->journal, &call->step);
}

static void on_delta(CvChannel channel, const char *text, size_t length, void *user)
{
    const ModelCall *call = user;

    if (call->purpose == CV_PURPOSE_TURN)
        cv_task_note_delta(call->task, channel, text, length);
}

static void on_output(int64_t tokens, void *user)
{
    ModelCall *call = user;

    cv_permit_note_output(&call->permit, call->attempt.model);
    cv_request_meter_note_output(&call->meter, tokens);
}

/* The limiter's cool-down is waited out in its queue, so that the task keeps its rank. An outage is
 * not waited out while there is a fallback. */
static void plan_retry(ModelCall *call, const CvFailure *failure, CvRetryAdvice advice)
{
    const CvModel *failed = call->attempt.model;
    bool is_free = advice.is_excused && call->attempt.models_left == 0;
    uint64_t delay_ms = 0;

    if (!is_free && !cv_fallback_chain_retry(call->fallback_chain, &call->attempt, failure,
                                             &delay_ms, &call->error)) {
        if (failure->kind == CV_FAILURE_OVERFLOW)
            call->error->code = CV_ERROR_OVERFLOW;
        return;
    }

    bool waits_in_queue = call->attempt.model == failed && advice.cool_down_ms > 0;

    cv_task_note_retry(call->task, failure->message,
                       waits_in_queue ? advice.cool_down_ms : delay_ms);
    if (call->attempt.model != failed)
        cv_task_note_fallback(call->task, failed->label, call->attempt.model->label,
                              failure->message);
    call->state = AWAITING_RETRY;
    call->backoff = cv_timer_new(call->step.loop, call->step.run, call);
    cv_timer_start(call->backoff, waits_in_queue ? 0 : delay_ms);
}

static void on_permit(void *user)
{
    ModelCall *call = user;

    cv_task_note_pause(call->task, NULL);
    cv_soon_schedule(&call->step);
}

/* A request that is held up gives its slot back, for the tasks of other endpoints. */
static bool pass_limiter(ModelCall *call)
{
    CvTask *task = call->task;
    CvFailure failure = {0};

    if (cv_permit_ask(&call->permit, task->tree->services->limiters, &call->attempt, rank_of(task),
                      &failure))
        return true;
    cv_slots_release(&task->tree->services->slots, &call->ticket);
    call->state = AWAITING_PERMIT;
    if (failure.kind == CV_FAILURE_NONE) {
        g_autofree char *reason = cv_permit_explain(&call->permit, call->attempt.model);

        cv_task_note_pause(task, reason);
        return false;
    }
    cv_reservation_release(&call->reservation);
    plan_retry(call, &failure, (CvRetryAdvice){0});
    cv_failure_clear(&failure);
    if (call->error)
        cv_soon_schedule(&call->step);
    return false;
}

static void tell_hooks(const ModelCall *call, const CvReply *reply, const CvUsage *usage)
{
    if (!call->task->agent->hooks)
        return;

    g_autoptr(json_t) facts =
        json_pack("{ss ss so}", "model_id", call->attempt.model->label, "stop_response",
                  reply->text->str, "usage", cv_usage_tokens_json(usage));

    if (usage->unpriced == 0)
        cv_usage_put_cost(usage, facts);
    cv_task_notify(call->task, CV_STAGE_REPLY, NULL, "O", facts);
}

static void bill(ModelCall *call, const CvReply *reply, const CvUsage *usage)
{
    bool shows_context = call->purpose == CV_PURPOSE_TURN &&
                         (reply->usage.input_tokens > 0 || reply->failure.kind == CV_FAILURE_NONE);
    CvContext context = {cv_usage_tokens(usage), call->meter.model->context_tokens};

    if (cv_usage_tokens(usage) > 0) {
        cv_reservation_note_usage(&call->reservation, usage);
        cv_task_note_usage(call->task, usage, shows_context ? context : call->task->context,
                           call->meter.tag);
    }
    cv_reservation_release(&call->reservation);
}

static void take_failure(ModelCall *call, CvFailure failure, CvRetryAdvice advice)
{
    const CvModel *model = call->attempt.model;

    if (!advice.is_excused)
        cv_failure_weigh_size(&failure, call->meter.input_tokens, model->context_tokens);
    if (failure.cause == CV_CAUSE_BAD_REPLY) {
        g_free(call->complaint);
        call->complaint = cv_task_scrub(call->task, failure.message);
    }
    plan_retry(call, &failure, advice);
}

static void on_reply(const CvReply *reply, void *user)
{
    ModelCall *call = user;
    CvRetryAdvice advice = cv_permit_note_reply(&call->permit, &call->attempt, reply);
    /* A server that is down may accept a request and drop it, but does no work on it. */
    bool is_dropped = advice.is_excused && reply->failure.cause == CV_CAUSE_UNAVAILABLE;
    CvUsage usage = is_dropped ? (CvUsage){0} : cv_request_meter_read(&call->meter, reply);

    call->request = NULL;
    if (reply->warning)
        cv_task_note_remark(call->task, reply->warning);
    cv_permit_release(&call->permit);
    cv_slots_release(&call->task->tree->services->slots, &call->ticket);
    if (!call->error && reply->failure.kind == CV_FAILURE_NONE) {
        call->handler->on_reply(reply, call->attempt.model, call->user);
        tell_hooks(call, reply, &usage);
    }
    bill(call, reply, &usage);
    if (!call->error && reply->failure.kind != CV_FAILURE_NONE)
        take_failure(call, reply->failure, advice);
    if (call->state == AWAITING_REPLY)
        cv_soon_schedule(&call->step);
}

/* Tells the model what was wrong, or it would likely repeat it. The history does not keep this. */
static void add_complaint(CvDraft *draft, const char *complaint)
{
    GPtrArray *history = cv_history_new();
    CvMessage *message = cv_message_new(
        CV_ROLE_USER,
        g_strdup_printf("Your last reply was rejected, and nothing in it was run. Reply again, and "
                        "keep to the schemas. The reason given was: %s",
                        complaint));

    message->is_implicit = true;
    for (guint i = 0; i < draft->history->len; i++)
        g_ptr_array_add(history, cv_message_ref(draft->history->pdata[i]));
    g_ptr_array_add(history, message);
    g_ptr_array_unref(draft->history);
    draft->history = history;
    draft->prompt.history = history;
}

static void send_request(ModelCall *call)
{
    static const CvRequestHandler handler = {on_delta, on_output, on_reply};
    g_auto(CvDraft) draft = call->handler->make_draft(call->user);

    cv_task_note_activity(call->task, call->purpose == CV_PURPOSE_TURN ? "writing" : "compacting");
    call->state = AWAITING_REPLY;
    if (call->complaint)
        add_complaint(&draft, call->complaint);
    cv_permit_spend(&call->permit);
    call->request = cv_request_start(&call->task->tree->services->models, call->attempt.model,
                                     &draft.prompt, &handler, call);
}

static void let_go(ModelCall *call)
{
    cv_permit_release(&call->permit);
    cv_slots_release(&call->task->tree->services->slots, &call->ticket);
    cv_reservation_release(&call->reservation);
}

static void finish(ModelCall *call)
{
    let_go(call);
    cv_soon_cancel(&call->step);
    call->handler->done(call->error, call->user);
    g_clear_error(&call->error);
    g_free(call->complaint);
    g_free(call);
}

static void advance(void *user)
{
    ModelCall *call = user;

    g_clear_pointer(&call->backoff, cv_timer_free);
    if (!call->error)
        call->error = g_steal_pointer(&call->reservation.refusal);
    /* Other requests may have spent more than estimated while this call waited for its slot. */
    if (!call->error && call->state == AWAITING_SLOT && cv_account_is_spent(call->task)) {
        let_go(call);
        reserve_budget(call);
        return;
    }
    if (call->error) {
        finish(call);
        return;
    }
    switch (call->state) {
    case AWAITING_BUDGET:
    case AWAITING_PERMIT:
        acquire_slot(call);
        break;
    case AWAITING_SLOT:
        if (pass_limiter(call))
            commit(call);
        break;
    case AWAITING_COMMIT:
        /* Another request may have been refused meanwhile. */
        if (pass_limiter(call))
            send_request(call);
        break;
    case AWAITING_REPLY:
        finish(call);
        break;
    case AWAITING_RETRY:
        reserve_budget(call);
        break;
    }
}

static void cancel(CvOp *op)
{
    ModelCall *call = (ModelCall *)op;

    if (!call->error)
        call->error = cv_error_new_cancelled();
    if (call->request)
        call->request->cancel(call->request);
    if (call->state == AWAITING_RETRY)
        cv_timer_stop(call->backoff);
    if (call->state != AWAITING_COMMIT && call->state != AWAITING_REPLY)
        cv_soon_schedule(&call->step);
}

CvOp *cv_model_call_start(CvTask *task, CvPurpose purpose, const CvModelCallHandler *handler,
                          void *user)
{
    ModelCall *call = g_new(ModelCall, 1);

    *call = (ModelCall){.op.cancel = cancel,
                        .task = task,
                        .purpose = purpose,
                        .handler = handler,
                        .user = user,
                        .reservation = {.task = task,
                                        .wake = &call->step,
                                        .takes_notice = handler->on_slot != NULL},
                        .permit = {.wake = on_permit, .user = call},
                        .fallback_chain = task->agent->fallback_chain,
                        .attempt = cv_fallback_chain_begin(task->agent->fallback_chain, purpose)};
    cv_soon_init(&call->step, task->loop, advance, call);
    reserve_budget(call);
    return &call->op;
}
