#include "runtime/harness/relay.h"

#include <string.h>

#include "base/path.h"
#include "harness/calls.h"
#include "runtime/harness/approval.h"
#include "runtime/task/hooks.h"
#include "runtime/task/inbox.h"
#include "runtime/task/lost_request.h"
#include "runtime/task/progress.h"
#include "runtime/task/spending.h"

/* One action of a harness, which may be several calls to covey. */
typedef struct {
    json_t *calls;
    CvMessage *request;
    bool is_denied;
} OpenCall;

struct CvRelay {
    CvTask *task;
    CvHarnessConnection *connection;
    CvSoon *wake;
    GHashTable *open_calls;   /* by the CLI's ID */
    CvUsage accounted;        /* what the task has been told of so far */
    CvHarnessRequest request; /* the request in flight, whose usage may never come */
    CvHarnessEvent *verdict;
    bool is_cancelled;
    bool is_catching_up;
    CvSoon caught_up;

    /* A message stays in the task's inbox until the CLI has heard it, so that one which it never
     * takes starts another turn. Each part that it was given is listed by its last ID. */
    GQueue steers;
    uint64_t last_steered;

    CvHarnessEvent *question; /* being judged, or waiting for the journal */
    CvOp *judging;
    char *refusal;
    CvSoon committed;
};

static void free_open_call(void *data)
{
    OpenCall *open = data;

    json_decref(open->calls);
    cv_message_unref(open->request);
    g_free(open);
}

static CvMessage *make_request(const CvRelay *relay, const CvHarnessEvent *event)
{
    const CvSecrets *secrets = relay->task->tree->tools.secrets;
    CvMessage *request = cv_message_new(CV_ROLE_ASSISTANT, g_strdup(""));

    request->call_count = json_array_size(event->calls);
    request->calls = g_new(CvToolCall, request->call_count);
    for (size_t i = 0; i < request->call_count; i++) {
        const json_t *call = json_array_get(event->calls, i);
        g_autofree char *arguments = cv_json_dump(json_object_get(call, "arguments"));

        request->calls[i] = (CvToolCall){
            .id = i == 0 ? g_strdup(event->id) : g_strdup_printf("%s-%zu", event->id, i + 1),
            .name = cv_secrets_mask(secrets, cv_json_get_text(call, "tool")),
            .arguments = cv_secrets_mask(secrets, arguments),
        };
    }
    return request;
}

static CvEvent *new_call_record(const CvRelay *relay, CvEventType type, const OpenCall *open,
                                size_t index)
{
    CvEvent *record = cv_task_new_record(relay->task, type);

    record->tool.request = cv_message_ref(open->request);
    record->tool.call = &open->request->calls[index];
    return record;
}

static void start_call(CvRelay *relay, const CvHarnessEvent *event)
{
    if (g_hash_table_contains(relay->open_calls, event->id))
        return;

    OpenCall open = {.calls = json_incref(event->calls), .request = make_request(relay, event)};

    for (size_t i = 0; i < open.request->call_count; i++) {
        CvEvent *record = new_call_record(relay, CV_EVENT_TOOL_CALL, &open, i);

        record->needs_sync =
            cv_call_action(json_array_get(open.calls, i), NULL).access != CV_ACCESS_READ;
        cv_task_record(relay->task, record);
        cv_task_note_activity(relay->task, "calling %s", open.request->calls[i].name);
    }
    g_hash_table_insert(relay->open_calls, g_strdup(event->id), g_memdup2(&open, sizeof open));
}

static void note_change(const CvRelay *relay, const json_t *call)
{
    const char *directory = relay->task->tools->directory;
    const char *written = cv_call_written_path(call);
    g_autofree char *path = written ? cv_path_absolute(directory, written) : NULL;

    if (path)
        cv_task_note_changed_file(relay->task, cv_path_shortest(directory, path));
}

static void record_results(const CvRelay *relay, const OpenCall *open, const char *text,
                           bool is_error)
{
    for (size_t i = 0; i < open->request->call_count; i++) {
        CvEvent *record = new_call_record(relay, CV_EVENT_TOOL_RESULT, open, i);

        record->tool.result = cv_message_new(CV_ROLE_TOOL, g_strdup(text));
        record->tool.result->call_id = g_strdup(record->tool.call->id);
        record->tool.result->is_error = is_error;
        cv_task_record(relay->task, record);
        if (!is_error)
            note_change(relay, json_array_get(open->calls, i));
    }
}

static void tell_hooks(const CvRelay *relay, const OpenCall *open, const CvHarnessEvent *result)
{
    for (size_t i = 0; i < json_array_size(open->calls); i++) {
        CvAction action = cv_call_action(json_array_get(open->calls, i), NULL);

        cv_task_notify(relay->task, CV_STAGE_TOOL_RESULT, action.tool, "{ss sO ss sb}",
                       "tool_use_id", result->id, "tool_input", action.arguments, "tool_response",
                       result->text, "tool_error", result->is_error);
    }
}

static void end_call(CvRelay *relay, const CvHarnessEvent *event)
{
    const OpenCall *open = g_hash_table_lookup(relay->open_calls, event->id);

    if (open)
        record_results(relay, open, event->text, event->is_error || open->is_denied);
    if (open && !open->is_denied)
        tell_hooks(relay, open, event);
    g_hash_table_remove(relay->open_calls, event->id);
    cv_task_note_activity(relay->task, "writing");
}

/* A CLI does not ask before a request, so this is the first chance to stop it. */
static void enforce_budgets(const CvRelay *relay, const CvMeter *meter)
{
    CvTask *task = relay->task;
    bool is_unbounded = relay->accounted.unpriced > 0 && cv_account_limits_cost(task);
    g_autoptr(GError) error = is_unbounded
                                  ? cv_unpriced_error(meter->model ? meter->model : "its model")
                                  : cv_account_check(task);

    if (error)
        cv_task_fail(task, error);
}

/* The task is told only the difference from the last reading, so nothing is counted twice, and the
 * CLI's own cost takes the place of an estimate. */
static void account(CvRelay *relay, const CvMeter *meter)
{
    const CvModelFacts *facts =
        meter->provider && meter->model ? cv_model_facts_find(meter->provider, meter->model) : NULL;
    CvUsage change = cv_usage_difference(&meter->total, &relay->accounted);
    CvContext context = meter->context.tokens > 0 ? meter->context : relay->task->context;

    if (!meter->has_cost) {
        change.cost = facts ? cv_price_of(&facts->price, &change) : 0;
        change.estimated = facts && !relay->accounted.estimated;
        change.unpriced = !facts && !relay->accounted.unpriced;
    }
    if (context.limit == 0 && facts)
        context.limit = facts->context_tokens;
    cv_usage_add(&relay->accounted, &change);
    cv_harness_request_note_usage(&relay->request, &change);
    cv_task_note_usage(relay->task, &change, context, (CvRequestTag){0});
    enforce_budgets(relay, meter);
}

static void on_committed(void *user)
{
    CvRelay *relay = user;
    g_autoptr(CvHarnessEvent) question = g_steal_pointer(&relay->question);
    g_autofree char *refusal = g_steal_pointer(&relay->refusal);
    OpenCall *open = g_hash_table_lookup(relay->open_calls, question->id);

    if (!refusal && relay->is_cancelled)
        refusal = g_strdup("The task was stopped.");
    open->is_denied |= refusal != NULL;
    if (question->type == CV_HARNESS_EVENT_QUESTION)
        cv_harness_connection_answer(relay->connection, question, refusal);
    cv_soon_schedule(relay->wake);
}

static void on_judged(const char *refusal, void *user)
{
    CvRelay *relay = user;

    relay->judging = NULL;
    relay->refusal = g_strdup(refusal);
    cv_journal_wait(relay->task->tree->journal, &relay->committed);
}

/* Takes `event`. */
static void start_judging(CvRelay *relay, CvHarnessEvent *event)
{
    start_call(relay, event);
    relay->question = event;
    relay->judging = cv_harness_approval(relay->task, event->id, event->calls,
                                         cv_harness_connection_readable(relay->connection),
                                         event->type == CV_HARNESS_EVENT_DENIAL, on_judged, relay);
    if (relay->is_cancelled && event->type == CV_HARNESS_EVENT_QUESTION)
        relay->judging->cancel(relay->judging);
}

static void add_message(const CvRelay *relay, CvHarnessEvent *event)
{
    g_autoptr(CvMessage) message = cv_message_new(CV_ROLE_ASSISTANT, g_steal_pointer(&event->text));

    cv_task_note_message(relay->task, message);
}

static void steer(CvRelay *relay)
{
    uint64_t last_id = relay->task->inbox.last_posted;
    g_autofree char *text = cv_task_peek_inbox(relay->task, relay->last_steered, last_id);

    if (relay->is_cancelled || !text ||
        !cv_harness_connection_steer(relay->connection, text + strspn(text, "\n")))
        return;
    g_queue_push_tail(&relay->steers, GSIZE_TO_POINTER(last_id));
    relay->last_steered = last_id;
}

/* A task that is ending has dropped its messages. */
static void note_heard(CvRelay *relay)
{
    uint64_t last_id = GPOINTER_TO_SIZE(g_queue_pop_head(&relay->steers));
    g_autofree char *text = cv_task_take_inbox_up_to(relay->task, last_id);

    if (text)
        cv_task_note_user_message(relay->task, text + strspn(text, "\n"));
}

/* Takes `taken`. */
static void apply(CvRelay *relay, CvHarnessEvent *taken)
{
    g_autoptr(CvHarnessEvent) event = taken;

    if (event->type == CV_HARNESS_EVENT_TEXT || event->type == CV_HARNESS_EVENT_REASONING)
        relay->request.output_bytes += strlen(event->text);
    else if (event->type == CV_HARNESS_EVENT_RESULT)
        relay->request = (CvHarnessRequest){0};
    switch (event->type) {
    case CV_HARNESS_EVENT_TEXT:
        cv_task_note_delta(relay->task, CV_CHANNEL_TEXT, event->text, strlen(event->text));
        break;
    case CV_HARNESS_EVENT_REASONING:
        cv_task_note_delta(relay->task, CV_CHANNEL_REASONING, event->text, strlen(event->text));
        break;
    case CV_HARNESS_EVENT_MESSAGE:
        add_message(relay, event);
        break;
    case CV_HARNESS_EVENT_CALL:
        start_call(relay, event);
        break;
    case CV_HARNESS_EVENT_QUESTION:
    case CV_HARNESS_EVENT_DENIAL:
        start_judging(relay, g_steal_pointer(&event));
        break;
    case CV_HARNESS_EVENT_RESULT:
        end_call(relay, event);
        break;
    case CV_HARNESS_EVENT_REQUEST:
        relay->request = (CvHarnessRequest){.is_announced = true};
        break;
    case CV_HARNESS_EVENT_USAGE:
        account(relay, &event->meter);
        break;
    case CV_HARNESS_EVENT_RETRY:
        cv_task_note_retry(relay->task, event->text, event->delay_ms);
        break;
    case CV_HARNESS_EVENT_REMARK:
        cv_task_note_remark(relay->task, event->text);
        break;
    case CV_HARNESS_EVENT_HEARD:
        note_heard(relay);
        break;
    case CV_HARNESS_EVENT_SAVED:
        cv_task_note_text(relay->task, CV_EVENT_HARNESS_SAVED, event->id);
        break;
    case CV_HARNESS_EVENT_TURN_ENDED:
        relay->verdict = g_steal_pointer(&event);
        break;
    }
}

static void on_caught_up(void *user)
{
    CvRelay *relay = user;

    relay->is_catching_up = false;
    cv_soon_schedule(relay->wake);
}

bool cv_relay_advance(CvRelay *relay)
{
    steer(relay);
    while (!relay->question && !relay->is_catching_up) {
        CvHarnessEvent *event = cv_harness_connection_take_event(relay->connection);

        if (!event)
            return true;
        /* Deltas overtake records, so the next message's text must wait for this one's end. */
        relay->is_catching_up =
            event->type == CV_HARNESS_EVENT_MESSAGE || event->type == CV_HARNESS_EVENT_RETRY;
        apply(relay, event);
        if (relay->is_catching_up)
            cv_journal_wait(relay->task->tree->journal, &relay->caught_up);
    }
    return false;
}

CvRelay *cv_relay_new(CvTask *task, CvHarnessConnection *connection, CvSoon *wake)
{
    CvRelay *relay = g_new(CvRelay, 1);

    *relay = (CvRelay){
        .task = task,
        .connection = connection,
        .wake = wake,
        .open_calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_open_call),
    };
    cv_soon_init(&relay->committed, wake->loop, on_committed, relay);
    cv_soon_init(&relay->caught_up, wake->loop, on_caught_up, relay);
    cv_task_watch_inbox(task, wake);
    return relay;
}

void cv_relay_cancel(CvRelay *relay)
{
    relay->is_cancelled = true;
    if (relay->judging)
        relay->judging->cancel(relay->judging);
}

const CvHarnessEvent *cv_relay_turn_end(const CvRelay *relay)
{
    return relay->verdict;
}

/* A CLI that was stopped, or that died, does not report the request that it was in. */
static void charge_last_request(CvRelay *relay)
{
    bool has_ended_by_itself =
        relay->verdict && (!relay->verdict->is_error || !relay->is_cancelled);

    relay->request.running_calls = (int)g_hash_table_size(relay->open_calls);

    CvUsage usage = cv_harness_request_guess(&relay->request, relay->task);

    if (!has_ended_by_itself && usage.uncounted > 0)
        cv_task_note_usage(relay->task, &usage, relay->task->context, (CvRequestTag){0});
}

void cv_relay_free(CvRelay *relay)
{
    g_autoptr(GList) unfinished = g_hash_table_get_values(relay->open_calls);

    charge_last_request(relay);
    for (const GList *link = unfinished; link; link = link->next)
        record_results(relay, link->data, "The harness ended before this call did.", true);
    cv_task_unwatch_inbox(relay->task, relay->wake);
    g_queue_clear(&relay->steers);
    g_hash_table_unref(relay->open_calls);
    g_clear_pointer(&relay->verdict, cv_harness_event_free);
    g_free(relay);
}
