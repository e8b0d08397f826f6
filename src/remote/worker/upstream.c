#include "remote/worker/upstream.h"

#include "base/text.h"
#include "core/value_codec.h"
#include "runtime/call/approval.h"
#include "runtime/task/progress.h"
#include "runtime/task/worktree.h"
#include "runtime/tools/task_tools.h"

static CvLiaison *of_store(CvStore *store)
{
    return G_STRUCT_MEMBER_P(store, -G_STRUCT_OFFSET(CvLiaison, store));
}

static void finish_commit(void *user)
{
    const CvLiaison *liaison = user;

    liaison->on_committed(NULL, liaison->committer);
}

/* With no reply the task has been stopped, and so does not act on these records. */
static void on_synced(const json_t *reply G_GNUC_UNUSED, void *liaison)
{
    finish_commit(liaison);
}

/* The records were sent as they were made, so that they keep their order among the deltas. */
static void commit(CvStore *store, const GPtrArray *records G_GNUC_UNUSED, CvDoneFn done,
                   void *user)
{
    CvLiaison *liaison = of_store(store);

    liaison->on_committed = done;
    liaison->committer = user;
    if (liaison->has_unsynced)
        cv_uplink_ask(liaison->uplink, json_pack("{ss}", "type", "sync"), on_synced, liaison);
    else
        cv_soon_schedule(&liaison->skip_commit);
    liaison->has_unsynced = false;
}

static void finish_read(void *user)
{
    CvLiaison *liaison = user;

    liaison->on_read(liaison->records, NULL, liaison->reader);
    g_ptr_array_set_size(liaison->records, 0);
}

/* The task reads only its own conversation, once, and that came with the job. */
static void read_records(CvStore *store, CvRecordQuery query G_GNUC_UNUSED,
                         size_t max_bytes G_GNUC_UNUSED, CvRecordsFn done, void *user)
{
    CvLiaison *liaison = of_store(store);

    liaison->on_read = done;
    liaison->reader = user;
    cv_soon_schedule(&liaison->finish_read);
}

typedef struct {
    CvQuestions *questions;
    int64_t number;
} Question;

static void on_answer(const json_t *reply, void *user)
{
    g_autofree Question *question = user;

    cv_questions_answer(question->questions, question->number, json_object_get(reply, "answer"));
}

static void pass_question(const CvLiaison *liaison, json_t *details)
{
    Question question = {&liaison->task->tree->questions,
                         cv_json_get_integer(details, "question", 0)};

    cv_uplink_ask(liaison->uplink, json_pack("{ss sO}", "type", "question", "details", details),
                  on_answer, g_memdup2(&question, sizeof question));
}

static void send_text(void *user)
{
    const CvLiaison *liaison = user;
    CvEvent delta = {.type = liaison->text_type, .delta = {liaison->text->str, liaison->text->len}};

    if (liaison->text->len > 0)
        cv_uplink_tell(liaison->uplink, cv_event_pack(&delta));
    g_string_truncate(liaison->text, 0);
}

/* Whether a side effect follows, so that the task must wait for the session to store the record.
 * The others need only stay in order. */
static bool is_acted_on(const CvLiaison *liaison, const CvEvent *record)
{
    return liaison->task->agent->driver || record->type == CV_EVENT_REQUEST ||
           record->type == CV_EVENT_TOOL_CALL;
}

/* The session makes its own record of a result, a message sent or a worktree. */
static void note(CvOverseer *overseer, const CvEvent *event)
{
    CvLiaison *liaison = (CvLiaison *)overseer;

    if (event->type != liaison->text_type)
        send_text(liaison);
    if (cv_event_kinds[event->type].payload == CV_PAYLOAD_DELTA) {
        liaison->text_type = event->type;
        g_string_append_len(liaison->text, event->delta.text, (gssize)event->delta.length);
        cv_soon_schedule(&liaison->send_text);
    } else if (event->type == CV_EVENT_QUESTION) {
        pass_question(liaison, event->details);
    } else if (event->type != CV_EVENT_TASK_FINISHED && event->type != CV_EVENT_POSTED &&
               event->type != CV_EVENT_WORKTREE) {
        cv_uplink_tell(liaison->uplink, cv_event_pack(event));
        liaison->has_unsynced |= is_acted_on(liaison, event);
        /* The agent that takes over may have budgets of its own. */
        liaison->has_budgets |= event->type == CV_EVENT_AGENT_SWITCHED;
    }
}

static void note_allowance(CvTask *task, const json_t *reply)
{
    int64_t left = cv_json_get_integer(reply, "allowance", (int64_t)task->allowance);

    task->allowance = MIN(task->allowance, (size_t)MAX(left, 0));
}

static void note_trip_failure(CvTask *task, const char *what, const GError *error)
{
    if (!error || cv_error_code_of(error) == CV_ERROR_CANCELLED)
        return;

    g_autofree char *remark = g_strconcat(what, error->message, NULL);

    cv_task_note_remark(task, remark);
}

static void note_pull_failure(CvTask *task, const GError *error)
{
    note_trip_failure(task, "the work of other tasks did not reach its worktree: ", error);
}

static void grant_claim(const GError *pull_error, void *user)
{
    CvLiaison *liaison = user;

    note_pull_failure(liaison->task, pull_error);
    if (liaison->claim)
        cv_soon_schedule(g_steal_pointer(&liaison->claim)->wake);
}

static void on_claimed(const json_t *reply, void *user)
{
    CvLiaison *liaison = user;
    const char *notice = cv_json_get_text(reply, "notice");

    if (!liaison->claim)
        return;
    liaison->claim->refusal = cv_error_decode(json_object_get(reply, "error"));
    note_allowance(liaison->task, reply);
    if (notice && !liaison->notice)
        liaison->notice = g_string_new(NULL);
    if (notice)
        cv_text_append_paragraph(liaison->notice, notice);
    /* The tasks that it tells of may have worked in the same worktree. */
    if (notice && liaison->courier)
        cv_courier_send(liaison->courier, CV_TRIP_PULL, cv_task_worktree(liaison->task),
                        grant_claim, liaison);
    else
        grant_claim(NULL, liaison);
}

/* With no budget and no notice to come, there is nothing to ask. */
static void claim(CvOverseer *overseer, CvClaim *made)
{
    CvLiaison *liaison = (CvLiaison *)overseer;

    if (!liaison->has_budgets && !overseer->has_open_children) {
        cv_soon_schedule(made->wake);
        return;
    }
    liaison->claim = made;
    liaison->is_claimed = true;
    cv_uplink_ask(liaison->uplink,
                  json_pack("{ss sI sb sI}", "type", "claim", "tokens",
                            (json_int_t)made->prompt_tokens, "hears_news", made->hears_news,
                            "allowance", (json_int_t)liaison->task->allowance),
                  on_claimed, liaison);
}

static void release(CvOverseer *overseer, CvClaim *made G_GNUC_UNUSED)
{
    CvLiaison *liaison = (CvLiaison *)overseer;

    if (liaison->is_claimed)
        cv_uplink_tell(liaison->uplink, json_pack("{ss}", "type", "release"));
    liaison->is_claimed = false;
    liaison->claim = NULL;
}

static char *take_notice(CvOverseer *overseer)
{
    CvLiaison *liaison = (CvLiaison *)overseer;

    return liaison->notice ? g_string_free(g_steal_pointer(&liaison->notice), FALSE) : NULL;
}

/* A call that the session runs. The task's worktree goes there before it, for the tasks that it may
 * start or merge, and comes back after it. */
typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvLiaison *liaison;
    CvInvocation *invocation;
    json_t *request; /* until it is sent */
    bool is_cancelled;
    char *text;
    bool is_error;
} Call;

static void finish_call(const GError *pull_error, void *user)
{
    g_autofree Call *call = user;

    note_pull_failure(call->liaison->task, pull_error);
    call->invocation->running = NULL;
    cv_invocation_finish(call->invocation, call->text, call->is_error);
}

static void on_result(const json_t *reply, void *user)
{
    Call *call = user;
    const CvLiaison *liaison = call->liaison;

    call->text = g_strdup(reply ? cv_member_text(reply, "text") : "The session is out of reach.");
    call->is_error = !reply || json_is_true(json_object_get(reply, "is_error"));
    note_allowance(liaison->task, reply);
    if (reply && liaison->courier)
        cv_courier_send(liaison->courier, CV_TRIP_PULL, cv_task_worktree(liaison->task),
                        finish_call, call);
    else
        finish_call(NULL, call);
}

static void send_call(const GError *push_error, void *user)
{
    Call *call = user;

    note_trip_failure(call->liaison->task, "its tasks lack some of its work: ", push_error);
    if (!call->is_cancelled) {
        cv_uplink_ask(call->liaison->uplink, g_steal_pointer(&call->request), on_result, call);
        return;
    }
    json_decref(call->request);
    call->text = g_strdup(CV_CALL_STOPPED);
    call->is_error = true;
    finish_call(NULL, call);
}

static void cancel_call(CvOp *op)
{
    Call *call = (Call *)op;

    call->is_cancelled = true;
    cv_uplink_tell(call->liaison->uplink, json_pack("{ss so}", "type", "abandon", "call_id",
                                                    cv_json_text(call->invocation->call_id)));
}

/* Takes `request`. */
static void forward(CvInvocation *invocation, json_t *request)
{
    CvLiaison *liaison = (CvLiaison *)invocation->caller->tree->overseer;
    Call *call = g_new(Call, 1);

    *call = (Call){
        .op.cancel = cancel_call, .liaison = liaison, .invocation = invocation, .request = request};
    invocation->running = &call->op;
    json_object_update_new(request, json_pack("{ss so sI}", "type", "call", "call_id",
                                              cv_json_text(invocation->call_id), "allowance",
                                              (json_int_t)liaison->task->allowance));
    if (liaison->courier)
        cv_courier_send(liaison->courier, CV_TRIP_PUSH, cv_task_worktree(liaison->task), send_call,
                        call);
    else
        send_call(NULL, call);
}

static void start_call(CvOverseer *overseer G_GNUC_UNUSED, CvInvocation *invocation)
{
    if (!cv_task_tools_include(invocation)) {
        invocation->tool->start(invocation);
        return;
    }

    g_autofree char *arguments = cv_json_dump(invocation->arguments);
    g_autofree char *masked = cv_secrets_mask(invocation->context->secrets, arguments);

    forward(invocation, json_pack("{ss so}", "tool", invocation->tool->name, "arguments",
                                  cv_json_text(masked)));
}

void cv_liaison_fork(CvInvocation *invocation, const char *message)
{
    g_autofree char *masked = cv_secrets_mask(invocation->context->secrets, message);

    forward(invocation, json_pack("{so}", "fork", cv_json_text(masked)));
}

void cv_liaison_init(CvLiaison *liaison, CvUplink *uplink, CvCourier *courier, const json_t *job)
{
    const json_t *records = json_object_get(job, "records");

    *liaison = (CvLiaison){.overseer = {.note = note,
                                        .claim = claim,
                                        .release = release,
                                        .take_notice = take_notice,
                                        .start_call = start_call},
                           .store = {.commit = commit, .read = read_records},
                           .uplink = uplink,
                           .courier = courier,
                           .records = cv_event_array_new(),
                           .text = g_string_new(NULL),
                           .has_budgets = json_is_true(json_object_get(job, "has_budgets"))};
    cv_soon_init(&liaison->finish_read, uplink->wake->loop, finish_read, liaison);
    cv_soon_init(&liaison->send_text, uplink->wake->loop, send_text, liaison);
    cv_soon_init(&liaison->skip_commit, uplink->wake->loop, finish_commit, liaison);
    for (size_t i = 0; i < json_array_size(records); i++) {
        CvEvent *record = cv_event_unpack(json_array_get(records, i));

        if (record)
            g_ptr_array_add(liaison->records, record);
    }
}

void cv_liaison_clear(CvLiaison *liaison)
{
    cv_soon_cancel(&liaison->send_text);
    g_string_free(liaison->text, TRUE);
    g_ptr_array_unref(liaison->records);
    g_free(take_notice(&liaison->overseer));
}
