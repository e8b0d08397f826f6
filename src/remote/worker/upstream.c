#include "remote/worker/upstream.h"

#include "base/text.h"
#include "core/value_codec.h"
#include "runtime/call/approval.h"
#include "runtime/task/progress.h"
#include "runtime/task/questions.h"
#include "runtime/task/worktree.h"
#include "runtime/tools/task_tools.h"

static CvSessionLink *of_store(CvStore *store)
{
    return G_STRUCT_MEMBER_P(store, -G_STRUCT_OFFSET(CvSessionLink, store));
}

static void finish_commit(void *user)
{
    const CvSessionLink *session_link = user;

    session_link->on_committed(NULL, session_link->committer);
}

/* With no reply the task has been stopped, and so does not act on these records. */
static void on_synced(const json_t *reply G_GNUC_UNUSED, void *session_link)
{
    finish_commit(session_link);
}

/* The records were sent as they were made, so that they keep their order among the deltas. */
static void commit(CvStore *store, const GPtrArray *records G_GNUC_UNUSED, CvDoneFn done,
                   void *user)
{
    CvSessionLink *session_link = of_store(store);

    session_link->on_committed = done;
    session_link->committer = user;
    if (session_link->has_unsynced)
        cv_rpc_client_ask(session_link->rpc_client, json_pack("{ss}", "type", "sync"), on_synced,
                          session_link);
    else
        cv_soon_schedule(&session_link->skip_commit);
    session_link->has_unsynced = false;
}

static void finish_read(void *user)
{
    CvSessionLink *session_link = user;

    session_link->on_read(session_link->records, NULL, session_link->reader);
    g_ptr_array_set_size(session_link->records, 0);
}

/* The task reads only its own conversation, once, and that came with the job. */
static void read_records(CvStore *store, CvRecordQuery query G_GNUC_UNUSED,
                         size_t max_bytes G_GNUC_UNUSED, CvRecordsFn done, void *user)
{
    CvSessionLink *session_link = of_store(store);

    session_link->on_read = done;
    session_link->reader = user;
    cv_soon_schedule(&session_link->finish_read);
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

static void pass_question(const CvSessionLink *session_link, json_t *details)
{
    Question question = {&session_link->task->tree->questions,
                         cv_json_get_integer(details, "question", 0)};

    cv_rpc_client_ask(session_link->rpc_client,
                      json_pack("{ss sO}", "type", "question", "details", details), on_answer,
                      g_memdup2(&question, sizeof question));
}

static void send_text(void *user)
{
    const CvSessionLink *session_link = user;
    CvEvent delta = {.type = session_link->text_type,
                     .delta = {session_link->text->str, session_link->text->len}};

    if (session_link->text->len > 0)
        cv_rpc_client_tell(session_link->rpc_client, cv_event_pack(&delta));
    g_string_truncate(session_link->text, 0);
}

/* Whether a side effect follows, so that the task must wait for the session to store the record.
 * The others need only stay in order. */
static bool is_acted_on(const CvSessionLink *session_link, const CvEvent *record)
{
    return session_link->task->agent->kind == CV_AGENT_HARNESS ||
           record->type == CV_EVENT_REQUEST || record->type == CV_EVENT_TOOL_CALL;
}

static void note(CvUpstream *upstream, const CvEvent *event)
{
    CvSessionLink *session_link = (CvSessionLink *)upstream;

    if (event->type != session_link->text_type)
        send_text(session_link);
    if (cv_event_kinds[event->type].payload == CV_PAYLOAD_DELTA) {
        session_link->text_type = event->type;
        g_string_append_len(session_link->text, event->delta.text, (gssize)event->delta.length);
        cv_soon_schedule(&session_link->send_text);
    } else if (event->type == CV_EVENT_QUESTION) {
        pass_question(session_link, event->details);
    } else if (cv_event_kinds[event->type].is_from_workers) {
        cv_rpc_client_tell(session_link->rpc_client, cv_event_pack(event));
        session_link->has_unsynced |= is_acted_on(session_link, event);
        /* The agent that takes over may have budgets of its own. */
        session_link->has_budgets |= event->type == CV_EVENT_AGENT_SWITCHED;
    }
}

static void note_bytes_left(CvTask *task, const json_t *reply)
{
    int64_t left = cv_json_get_integer(reply, "allowance", (int64_t)task->result_bytes_left);

    task->result_bytes_left = MIN(task->result_bytes_left, (size_t)MAX(left, 0));
}

static void note_sync_failure(CvTask *task, const char *what, const GError *error)
{
    if (!error || cv_error_code_of(error) == CV_ERROR_CANCELLED)
        return;

    g_autofree char *remark = g_strconcat(what, error->message, NULL);

    cv_task_note_remark(task, remark);
}

static void note_pull_failure(CvTask *task, const GError *error)
{
    note_sync_failure(task, "the work of other tasks did not reach its worktree: ", error);
}

static void grant_reservation(const GError *pull_error, void *user)
{
    CvSessionLink *session_link = user;

    note_pull_failure(session_link->task, pull_error);
    if (session_link->reservation)
        cv_soon_schedule(g_steal_pointer(&session_link->reservation)->wake);
}

static void on_reserved(const json_t *reply, void *user)
{
    CvSessionLink *session_link = user;
    const char *notice = cv_json_get_text(reply, "notice");

    if (!session_link->reservation)
        return;
    session_link->reservation->refusal = cv_error_decode(json_object_get(reply, "error"));
    note_bytes_left(session_link->task, reply);
    if (notice && !session_link->notice)
        session_link->notice = g_string_new(NULL);
    if (notice)
        cv_text_append_paragraph(session_link->notice, notice);
    /* The tasks in the notice may have changed the same worktree. */
    if (notice && session_link->git_sync)
        cv_git_sync_send(session_link->git_sync, CV_GIT_SYNC_PULL,
                         cv_task_worktree(session_link->task), grant_reservation, session_link);
    else
        grant_reservation(NULL, session_link);
}

/* With no budget and no notice to come, there is nothing to ask. */
static void reserve(CvUpstream *upstream, CvReservation *made)
{
    CvSessionLink *session_link = (CvSessionLink *)upstream;

    if (!session_link->has_budgets && !upstream->has_open_children) {
        cv_soon_schedule(made->wake);
        return;
    }
    session_link->reservation = made;
    session_link->is_claimed = true;
    cv_rpc_client_ask(session_link->rpc_client,
                      json_pack("{ss sI sb sI}", "type", "claim", "tokens",
                                (json_int_t)made->prompt_tokens, "hears_news", made->takes_notice,
                                "allowance", (json_int_t)session_link->task->result_bytes_left),
                      on_reserved, session_link);
}

static void release(CvUpstream *upstream, CvReservation *made G_GNUC_UNUSED)
{
    CvSessionLink *session_link = (CvSessionLink *)upstream;

    if (session_link->is_claimed)
        cv_rpc_client_tell(session_link->rpc_client, json_pack("{ss}", "type", "release"));
    session_link->is_claimed = false;
    session_link->reservation = NULL;
}

static char *take_notice(CvUpstream *upstream)
{
    CvSessionLink *session_link = (CvSessionLink *)upstream;

    return session_link->notice ? g_string_free(g_steal_pointer(&session_link->notice), FALSE)
                                : NULL;
}

/* A call that the session runs. The task's worktree is pushed before the call, which may start or
 * merge tasks, and is pulled after it. */
typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvSessionLink *session_link;
    CvInvocation *invocation;
    json_t *request; /* until it is sent */
    bool is_cancelled;
    char *text;
    bool is_error;
} Call;

static void finish_call(const GError *pull_error, void *user)
{
    g_autofree Call *call = user;

    note_pull_failure(call->session_link->task, pull_error);
    call->invocation->running = NULL;
    cv_invocation_finish(call->invocation, call->text, call->is_error);
}

static void on_result(const json_t *reply, void *user)
{
    Call *call = user;
    const CvSessionLink *session_link = call->session_link;

    call->text = g_strdup(reply ? cv_member_text(reply, "text") : "The session is out of reach.");
    call->is_error = !reply || json_is_true(json_object_get(reply, "is_error"));
    note_bytes_left(session_link->task, reply);
    if (reply && session_link->git_sync)
        cv_git_sync_send(session_link->git_sync, CV_GIT_SYNC_PULL,
                         cv_task_worktree(session_link->task), finish_call, call);
    else
        finish_call(NULL, call);
}

static void send_call(const GError *push_error, void *user)
{
    Call *call = user;

    note_sync_failure(call->session_link->task, "its tasks lack some of its work: ", push_error);
    if (!call->is_cancelled) {
        cv_rpc_client_ask(call->session_link->rpc_client, g_steal_pointer(&call->request),
                          on_result, call);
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
    cv_rpc_client_tell(call->session_link->rpc_client,
                       json_pack("{ss so}", "type", "abandon", "call_id",
                                 cv_json_text(call->invocation->call_id)));
}

/* Takes `request`. */
static void forward(CvInvocation *invocation, json_t *request)
{
    CvSessionLink *session_link = (CvSessionLink *)invocation->caller->tree->upstream;
    Call *call = g_new(Call, 1);

    *call = (Call){.op.cancel = cancel_call,
                   .session_link = session_link,
                   .invocation = invocation,
                   .request = request};
    invocation->running = &call->op;
    json_object_update_new(request, json_pack("{ss so sI}", "type", "call", "call_id",
                                              cv_json_text(invocation->call_id), "allowance",
                                              (json_int_t)session_link->task->result_bytes_left));
    if (session_link->git_sync)
        cv_git_sync_send(session_link->git_sync, CV_GIT_SYNC_PUSH,
                         cv_task_worktree(session_link->task), send_call, call);
    else
        send_call(NULL, call);
}

static void start_call(CvUpstream *upstream G_GNUC_UNUSED, CvInvocation *invocation)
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

void cv_session_link_fork(CvInvocation *invocation, const char *message)
{
    g_autofree char *masked = cv_secrets_mask(invocation->context->secrets, message);

    forward(invocation, json_pack("{so}", "fork", cv_json_text(masked)));
}

void cv_session_link_init(CvSessionLink *session_link, CvRpcClient *rpc_client, CvGitSync *git_sync,
                          const json_t *job)
{
    const json_t *records = json_object_get(job, "records");

    *session_link =
        (CvSessionLink){.upstream = {.note = note,
                                     .reserve = reserve,
                                     .release = release,
                                     .take_notice = take_notice,
                                     .start_call = start_call},
                        .store = {.commit = commit, .read = read_records},
                        .rpc_client = rpc_client,
                        .git_sync = git_sync,
                        .records = cv_event_array_new(),
                        .text = g_string_new(NULL),
                        .has_budgets = json_is_true(json_object_get(job, "has_budgets"))};
    cv_soon_init(&session_link->finish_read, rpc_client->wake->loop, finish_read, session_link);
    cv_soon_init(&session_link->send_text, rpc_client->wake->loop, send_text, session_link);
    cv_soon_init(&session_link->skip_commit, rpc_client->wake->loop, finish_commit, session_link);
    for (size_t i = 0; i < json_array_size(records); i++) {
        CvEvent *record = cv_event_unpack(json_array_get(records, i));

        if (record)
            g_ptr_array_add(session_link->records, record);
    }
}

void cv_session_link_clear(CvSessionLink *session_link)
{
    cv_soon_cancel(&session_link->send_text);
    g_string_free(session_link->text, TRUE);
    g_ptr_array_unref(session_link->records);
    g_free(take_notice(&session_link->upstream));
}
