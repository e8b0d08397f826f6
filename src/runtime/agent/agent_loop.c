#include "runtime/agent/agent_loop.h"

#include <string.h>

#include "config/handoffs.h"
#include "runtime/agent/compaction.h"
#include "runtime/agent/history_loader.h"
#include "runtime/agent/loop_guard.h"
#include "runtime/agent/tool_batch.h"
#include "runtime/task/answer.h"
#include "runtime/task/hooks.h"
#include "runtime/task/inbox.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/tools/handoff.h"
#include "runtime/tools/report_json.h"
#include "tools/refused_tools.h"

enum {
    MAX_CUT_REPLIES = 3,
    MAX_OVERFLOWS = 3,
    MAX_IDLE_HANDOFFS = 10,
};

typedef struct AgentLoop AgentLoop;
typedef void (*Step)(AgentLoop *loop);

/* These count what has happened since the last message from the user or the parent. */
typedef struct {
    int iterations;
    int cut_replies;   /* in a row */
    int overflows;     /* in a row */
    int idle_handoffs; /* in a row, with no other work between them */
} Counts;

struct AgentLoop {
    CvRunner runner; /* first, so the handle converts back */
    CvTask *task;
    CvConversation conversation;
    Counts counts;
    CvLoopGuard guard;

    Step next; /* runs when the awaited operation ends, unless the turn ends */
    CvSoon step;
    CvOp *operation;
    CvHookOutcome hooks;
    bool is_in_iteration;

    CvMessage *reply; /* the last request's, in the history */
    bool is_reply_cut;
    CvTurnKind kind;
    char *message; /* of this turn, until it has joined the history */
    CvUnfinishedReply unfinished;
    GError *error; /* set to end the turn at the next step */
    CvDoneFn done;
    void *user;
};

static void start_iteration(AgentLoop *loop);
static void call_model(AgentLoop *loop);
static void take_message(AgentLoop *loop);

/* Only the first error is kept. */
G_GNUC_PRINTF(3, 4)
static void set_error(AgentLoop *loop, int code, const char *format, ...)
{
    va_list arguments;

    if (loop->error)
        return;
    va_start(arguments, format);
    loop->error = g_error_new_valist(CV_ERROR, code, format, arguments);
    va_end(arguments);
}

static void on_operation_done(const GError *error, void *user)
{
    AgentLoop *loop = user;

    loop->operation = NULL;
    if (error)
        set_error(loop, cv_error_code_of(error), "%s", error->message);
    cv_soon_schedule(&loop->step);
}

/* `operation` is NULL if there is nothing to wait for. */
static void await(AgentLoop *loop, CvOp *operation, Step next)
{
    loop->next = next;
    loop->operation = operation;
    if (!operation)
        cv_soon_schedule(&loop->step);
}

static void end_iteration(AgentLoop *loop, const char *reason)
{
    if (loop->is_in_iteration)
        cv_task_notify(loop->task, CV_STAGE_STEP_END, NULL, "{ss}", "reason", reason);
    loop->is_in_iteration = false;
}

static void end_turn(AgentLoop *loop)
{
    g_autoptr(GError) error = g_steal_pointer(&loop->error);

    end_iteration(loop, cv_error_stop_reason(error));
    if (loop->message)
        take_message(loop);
    loop->task->successor = NULL;
    g_clear_pointer(&loop->task->tool_answer, g_free);
    cv_outcome_clear(&loop->hooks);
    loop->guard = (CvLoopGuard){0};
    loop->done(error, loop->user);
}

static void take_answer(AgentLoop *loop)
{
    CvTask *task = loop->task;
    const CvAgentConfig *config = task->agent->config;
    const char *successor = cv_answer_is_due(task) ? cv_handoff_forced(config) : NULL;

    if (!successor || !cv_answer_check(task, &loop->error)) {
        end_turn(loop);
        return;
    }
    end_iteration(loop, "normal");
    cv_task_switch_agent(task, cv_roster_find(task->tree->roster, successor), "force_handoff");
    cv_conversation_prompt(&loop->conversation,
                           g_strdup_printf("%s has finished and handed the conversation to you, "
                                           "%s. Go on with your own instructions and tools.",
                                           config->name, successor));
    start_iteration(loop);
}

static void take_tool_answer(AgentLoop *loop)
{
    char *answer = g_steal_pointer(&loop->task->tool_answer);

    cv_task_note_delta(loop->task, CV_CHANNEL_TEXT, answer, strlen(answer));
    cv_conversation_add(&loop->conversation, cv_message_new(CV_ROLE_ASSISTANT, answer));
    await(loop, NULL, take_answer);
}

static void after_tools(AgentLoop *loop)
{
    CvTask *task = loop->task;
    bool only_handed_off = task->successor && loop->reply->call_count == 1;

    if (task->tool_answer) {
        take_tool_answer(loop);
        return;
    }
    if (cv_answer_is_out_of_tries(task) && !cv_answer_check(task, &loop->error)) {
        end_turn(loop);
        return;
    }
    g_clear_pointer(&task->replay.children_by_call, g_hash_table_unref);
    if (!only_handed_off &&
        !cv_loop_guard_check_results(&loop->guard, task, loop->reply, loop->conversation.history,
                                     &loop->error)) {
        end_turn(loop);
        return;
    }
    end_iteration(loop, "continue");
    loop->counts.idle_handoffs = only_handed_off ? loop->counts.idle_handoffs + 1 : 0;
    if (loop->counts.idle_handoffs > MAX_IDLE_HANDOFFS)
        set_error(loop, CV_ERROR_LOOP, "loop detected: %d handoffs in a row and no other work",
                  loop->counts.idle_handoffs);
    else if (task->successor)
        cv_task_switch_agent(task, task->successor, "handoff");
    await(loop, NULL, start_iteration);
}

static void after_text(AgentLoop *loop)
{
    CvMessage *reminder = cv_answer_make_reminder(loop->task);

    if (!reminder) {
        take_answer(loop);
        return;
    }
    cv_conversation_add(&loop->conversation, reminder);
    await(loop, NULL, start_iteration);
}

/* Even a turn that is ending answers each call, or the history could never be sent again. */
static void run_tools(AgentLoop *loop)
{
    CvOp *batch = cv_tool_batch_start(loop->task, loop->reply, loop->is_reply_cut,
                                      loop->conversation.history, on_operation_done, loop);

    cv_task_note_activity(loop->task, "calling %s", loop->reply->calls[0].name);
    await(loop, batch, after_tools);
    if (loop->error)
        batch->cancel(batch);
}

/* The notice and the inbox are taken only once the request has its slot, so that they cover all
 * that happened while it waited. */
static void add_notice_and_inbox(void *user)
{
    AgentLoop *loop = user;
    g_autofree char *notice = cv_report_notice(loop->task);
    char *message = cv_task_take_inbox(loop->task);

    if (notice)
        cv_conversation_add(&loop->conversation,
                            cv_message_new(CV_ROLE_NOTICE, cv_task_scrub(loop->task, notice)));
    cv_task_record_new_reports(loop->task);
    if (message) {
        loop->counts = (Counts){.iterations = 1, .overflows = loop->counts.overflows};
        cv_conversation_add(&loop->conversation, cv_message_new(CV_ROLE_USER, message));
    }
}

static CvDraft make_draft(void *user)
{
    return cv_conversation_draft(&((AgentLoop *)user)->conversation);
}

static void check_ending(AgentLoop *loop, const CvReply *reply, const CvModel *model)
{
    loop->is_reply_cut = reply->stop == CV_STOP_LENGTH;
    loop->counts.cut_replies = loop->is_reply_cut ? loop->counts.cut_replies + 1 : 0;
    if (reply->stop == CV_STOP_REJECTED)
        set_error(loop, CV_ERROR_MODEL, "%s: the provider withheld the reply (%s)", model->label,
                  reply->stop_reason);
    /* A model that was cut off inside a call can try again with a shorter call. */
    if (loop->is_reply_cut &&
        (reply->calls->len == 0 || loop->counts.cut_replies >= MAX_CUT_REPLIES))
        set_error(loop, CV_ERROR_MAX_TOKENS,
                  "%s: the reply was cut off at max_tokens or the end of the context window",
                  model->label);
}

/* Record the failure now. The turn ends only after a later commit, which a crash could lose. */
static void record_any_failure(AgentLoop *loop)
{
    if (loop->error)
        cv_task_fail(loop->task, loop->error);
}

static void on_reply(const CvReply *reply, const CvModel *model, void *user)
{
    AgentLoop *loop = user;

    loop->counts.overflows = 0;
    /* Record the failure first. After a crash or the loss of a worker, a reply with no failure
     * before it is taken to be complete. */
    check_ending(loop, reply, model);
    record_any_failure(loop);
    loop->reply = cv_conversation_add_reply(&loop->conversation, reply, model);
    if (!loop->error)
        cv_loop_guard_check_calls(&loop->guard, loop->task, loop->reply, &loop->error);
    record_any_failure(loop);
}

static bool compact_after_overflow(AgentLoop *loop)
{
    if (loop->error || loop->counts.overflows++ >= MAX_OVERFLOWS)
        return false;

    CvOp *compaction =
        cv_compaction_start(&loop->conversation, CV_COMPACT_OVERFLOW, on_operation_done, loop);

    if (compaction)
        await(loop, compaction, call_model);
    return compaction != NULL;
}

static void on_model_done(const GError *error, void *user)
{
    AgentLoop *loop = user;

    if (g_error_matches(error, CV_ERROR, CV_ERROR_OVERFLOW) && compact_after_overflow(loop))
        return;

    g_autoptr(GError) explained =
        error ? cv_toolbox_explain_refusal(loop->task->agent->toolbox, loop->task->tools, error)
              : NULL;

    if (loop->reply && loop->reply->call_count > 0)
        run_tools(loop);
    else
        on_operation_done(explained, loop);
}

static void call_model(AgentLoop *loop)
{
    static const CvModelCallHandler handler = {.on_slot = add_notice_and_inbox,
                                               .make_draft = make_draft,
                                               .on_reply = on_reply,
                                               .done = on_model_done};

    loop->reply = NULL;
    await(loop, cv_model_call_start(loop->task, CV_PURPOSE_TURN, &handler, loop), after_text);
}

static void after_request_hooks(AgentLoop *loop)
{
    CvConversation *conversation = &loop->conversation;
    const GString *context = loop->hooks.context;

    g_free(conversation->request_context);
    conversation->request_context = context ? cv_task_scrub(loop->task, context->str) : NULL;
    loop->error = cv_outcome_error(&loop->hooks);
    if (loop->error)
        end_turn(loop);
    else
        await(loop,
              cv_compaction_start(conversation, CV_COMPACT_THRESHOLD, on_operation_done, loop),
              call_model);
}

static void run_request_hooks(AgentLoop *loop)
{
    const CvModel *model = cv_fallback_chain_usual(loop->task->agent->fallback_chain);

    loop->next = after_request_hooks;
    cv_task_consult(loop->task, (CvConsultation){CV_STAGE_REQUEST, NULL, &loop->hooks, &loop->step},
                    "{si ss}", "iteration", loop->counts.iterations, "model_id", model->label);
}

static void on_toolbox_warning(const char *text, void *user)
{
    cv_task_note_remark(((AgentLoop *)user)->task, text);
}

static void open_toolbox(AgentLoop *loop, Step next)
{
    static const CvOpenHandler handler = {on_toolbox_warning, on_operation_done};
    CvTask *task = loop->task;

    await(loop, cv_toolbox_open(task->agent->toolbox, task->tools, &handler, loop), next);
    if (loop->operation)
        cv_task_note_activity(task, "starting its tools");
}

static void start_iteration(AgentLoop *loop)
{
    int limit = loop->task->agent->config->max_iterations;

    end_iteration(loop, "continue");
    if (limit > 0 && loop->counts.iterations >= limit) {
        cv_task_note_max_iterations(loop->task, limit);
        set_error(loop, CV_ERROR_MAX_ITERATIONS, "reached max_iterations (%d) without finishing",
                  limit);
        end_turn(loop);
        return;
    }
    loop->counts.iterations++;
    loop->is_in_iteration = true;
    open_toolbox(loop, run_request_hooks);
}

static void finish_old_calls(AgentLoop *loop)
{
    loop->reply = loop->unfinished.reply;
    await(loop,
          cv_tool_batch_resume(loop->task, loop->reply, loop->unfinished.calls,
                               loop->conversation.history, on_operation_done, loop),
          after_tools);
    cv_unfinished_reply_clear(&loop->unfinished);
    if (loop->error)
        loop->operation->cancel(loop->operation);
}

static void advance(void *user)
{
    AgentLoop *loop = user;

    if (!loop->error)
        loop->next(loop);
    else if (loop->unfinished.reply)
        finish_old_calls(loop);
    else
        end_turn(loop);
}

/* With no history, the task's first message is still in its inbox, and starts the next turn. */
static void resume(AgentLoop *loop)
{
    const GPtrArray *history = loop->conversation.history;
    CvMessage *last = history->len > 0 ? history->pdata[history->len - 1] : NULL;

    if (loop->unfinished.reply) {
        open_toolbox(loop, finish_old_calls);
    } else if (!last) {
        end_turn(loop);
    } else if (last->role == CV_ROLE_ASSISTANT) {
        cv_answer_recall(loop->task, last);
        after_text(loop);
    } else {
        start_iteration(loop);
    }
}

static void compact_on_request(AgentLoop *loop)
{
    await(loop,
          cv_compaction_start(&loop->conversation, CV_COMPACT_MANUAL, on_operation_done, loop),
          end_turn);
    if (!loop->operation)
        cv_task_tell_user(loop->task, "there is too little history to compact");
}

static void take_message(AgentLoop *loop)
{
    if (loop->message) {
        loop->counts = (Counts){0};
        cv_conversation_add_request(&loop->conversation, g_steal_pointer(&loop->message));
    } else {
        /* The model does not control how often tasks wake it, so a notice costs no iteration. */
        loop->counts.iterations--;
    }
}

static void open_turn(AgentLoop *loop)
{
    if (loop->kind == CV_TURN_RESUMED) {
        resume(loop);
    } else if (loop->kind == CV_TURN_COMPACTION) {
        compact_on_request(loop);
    } else {
        take_message(loop);
        start_iteration(loop);
    }
}

static void start_turn(CvRunner *runner, CvTurn turn, CvDoneFn done, void *user)
{
    AgentLoop *loop = (AgentLoop *)runner;
    CvOp *loader = NULL;

    loop->done = done;
    loop->user = user;
    loop->kind = turn.kind;
    loop->message = g_strdup(turn.message);
    if (loop->task->replay.needs_history_load)
        loader = cv_history_loader_start(&loop->conversation, turn.kind, &loop->unfinished,
                                         on_operation_done, loop);
    loop->task->replay.needs_history_load = false;
    await(loop, loader, open_turn);
}

static void cancel(CvRunner *runner)
{
    AgentLoop *loop = (AgentLoop *)runner;

    set_error(loop, CV_ERROR_CANCELLED, "stopped");
    if (loop->operation)
        loop->operation->cancel(loop->operation);
}

static void free_loop(CvRunner *runner)
{
    AgentLoop *loop = (AgentLoop *)runner;

    cv_conversation_clear(&loop->conversation);
    g_free(loop);
}

CvRunner *cv_agent_loop_new(CvTask *task)
{
    AgentLoop *loop = g_new(AgentLoop, 1);

    *loop = (AgentLoop){.runner = {.start_turn = start_turn, .cancel = cancel, .free = free_loop},
                        .task = task};
    cv_conversation_init(&loop->conversation, task);
    cv_soon_init(&loop->step, task->loop, advance, loop);
    return &loop->runner;
}
