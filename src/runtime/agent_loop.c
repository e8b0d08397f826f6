#include "runtime/agent_loop.h"

#include "base/text.h"
#include "runtime/loop_guard.h"
#include "runtime/report_json.h"
#include "runtime/task_progress.h"
#include "runtime/tool_batch.h"

enum {
    MAX_CUT_REPLIES = 3,
    /* For a server that reports no usage; on the low side, so that results still fit. */
    GUESSED_BYTES_PER_TOKEN = 3,
};

/* Each state but the first two names what the loop waits for. Just one thing wakes it in each;
 * cancelling only makes that happen sooner. */
typedef enum {
    LOOP_IDLE,
    LOOP_STARTING,
    LOOP_AWAITING_TOOLBOX,
    LOOP_AWAITING_SLOT,
    LOOP_AWAITING_COMMIT,
    LOOP_AWAITING_REPLY,
    LOOP_AWAITING_RETRY,
    LOOP_AWAITING_TOOLS,
} LoopState;

typedef struct {
    CvRunner runner; /* first, so the handle converts back */
    CvTask *task;
    GPtrArray *history;
    int iterations; /* since the last message from the user or the parent */
    int cut_replies;
    CvLoopGuard guard;

    LoopState state;
    CvSoon step;
    CvTicket ticket;
    CvOp *operation; /* the request or the tool calls */
    CvAttempt attempt;
    CvTimer *backoff;

    CvMessage *reply; /* the last request's, in `history`; NULL if it failed */
    bool is_reply_cut;
    GError *error; /* set to end the turn at the next step */
    CvDoneFn done;
    void *user;
} AgentLoop;

/* The first cause stands. */
G_GNUC_PRINTF(3, 4)
static void set_error(AgentLoop *loop, CvErrorCode code, const char *format, ...)
{
    va_list arguments;

    if (loop->error)
        return;
    va_start(arguments, format);
    loop->error = g_error_new_valist(CV_ERROR, (int)code, format, arguments);
    va_end(arguments);
}

/* Takes `message`. */
static void add_message(AgentLoop *loop, CvMessage *message)
{
    g_ptr_array_add(loop->history, message);
    cv_task_note_message(loop->task, message);
}

static void end_turn(AgentLoop *loop)
{
    g_autoptr(GError) error = g_steal_pointer(&loop->error);

    loop->state = LOOP_IDLE;
    cv_slots_release(&loop->task->tree->slots, &loop->ticket);
    cv_loop_guard_clear(&loop->guard);
    loop->done(error, loop->user);
}

/* The root needs no slot. Of the rest, a task that has begun or that someone is blocked on goes
 * first: that gives whole results sooner, and keeps fewer histories in memory. */
static void acquire_slot(AgentLoop *loop)
{
    CvTask *task = loop->task;
    bool is_urgent = task->status != CV_STATUS_QUEUED || !task->owes_report;

    loop->state = LOOP_AWAITING_SLOT;
    cv_task_note_activity(task, "waiting for a slot");
    if (task->parent)
        cv_slots_acquire(&task->tree->slots, &loop->ticket, is_urgent, &loop->step);
    else
        cv_soon_schedule(&loop->step);
}

static void on_toolbox_warning(const char *text, void *user)
{
    cv_task_note_remark(((AgentLoop *)user)->task, text);
}

static void on_toolbox_open(const GError *error, void *user)
{
    AgentLoop *loop = user;

    loop->operation = NULL;
    if (error)
        set_error(loop, error->code, "%s", error->message);
    cv_soon_schedule(&loop->step);
}

static void open_toolbox(AgentLoop *loop)
{
    static const CvOpenHandler handler = {on_toolbox_warning, on_toolbox_open};
    CvTask *task = loop->task;

    loop->state = LOOP_AWAITING_TOOLBOX;
    loop->operation = cv_toolbox_open(task->agent->toolbox, &task->tree->tools, &handler, loop);
    if (loop->operation)
        cv_task_note_activity(task, "starting its tools");
    else
        acquire_slot(loop);
}

static void start_iteration(AgentLoop *loop)
{
    int limit = loop->task->agent->config->max_iterations;

    if (limit > 0 && loop->iterations >= limit) {
        cv_task_note_max_iterations(loop->task, limit);
        set_error(loop, CV_ERROR_MAX_ITERATIONS, "reached max_iterations (%d) without finishing",
                  limit);
        end_turn(loop);
        return;
    }
    loop->iterations++;
    loop->attempt = cv_lineup_begin(loop->task->agent->lineup, CV_PURPOSE_TURN);
    open_toolbox(loop);
}

/* The notice is taken this late so that it covers every task that has ended by now. */
static void commit_prompt(AgentLoop *loop)
{
    char *notice = cv_report_notice(loop->task);

    cv_task_note_running(loop->task);
    if (notice)
        add_message(loop, cv_message_new(CV_ROLE_NOTICE, notice));
    loop->state = LOOP_AWAITING_COMMIT;
    cv_journal_wait(loop->task->tree->journal, &loop->step);
}

static CvPrompt make_prompt(const AgentLoop *loop)
{
    const CvAgent *agent = loop->task->agent;

    return (CvPrompt){.agent = agent->config->name,
                      .system = agent->system_prompt,
                      .tools = cv_toolbox_specs(agent->toolbox),
                      .history = loop->history};
}

static void on_delta(CvChannel channel, const char *text, size_t length, void *user)
{
    const AgentLoop *loop = user;

    cv_task_note_delta(loop->task, channel, text, length);
}

static void check_ending(AgentLoop *loop, const CvReply *reply)
{
    const CvAgent *agent = loop->task->agent;

    loop->is_reply_cut = reply->stop == CV_STOP_LENGTH;
    loop->cut_replies = loop->is_reply_cut ? loop->cut_replies + 1 : 0;
    if (reply->stop == CV_STOP_REJECTED)
        set_error(loop, CV_ERROR_MODEL, "%s: the provider withheld the reply (%s)",
                  loop->attempt.model->label, reply->stop_reason);
    /* A model that was cut off inside a call can try again with less. */
    if (loop->is_reply_cut &&
        (loop->reply->call_count == 0 || loop->cut_replies >= MAX_CUT_REPLIES))
        set_error(loop, CV_ERROR_MAX_TOKENS,
                  "%s: the reply was cut off at max_tokens or the end of the context window",
                  loop->attempt.model->label);

    int repeats = cv_loop_guard_count(&loop->guard, loop->reply, agent->toolbox);

    if (repeats >= MAX(agent->config->max_identical_calls, 2))
        set_error(loop, CV_ERROR_LOOP,
                  "loop detected: the same call to %s %d times in a row "
                  "(see max_consecutive_tool_calls)",
                  loop->reply->calls[0].name, repeats);
}

static void accept_reply(AgentLoop *loop, const CvReply *reply)
{
    loop->reply = cv_reply_to_message(reply);
    add_message(loop, loop->reply);

    CvPrompt prompt = make_prompt(loop);
    int64_t tokens = reply->is_metered
                         ? cv_usage_tokens(&reply->usage)
                         : (int64_t)(cv_prompt_bytes(&prompt) / GUESSED_BYTES_PER_TOKEN);

    cv_task_note_context(loop->task, (CvContext){tokens, loop->attempt.model->context_tokens});
    check_ending(loop, reply);
}

static void plan_retry(AgentLoop *loop, const CvFailure *failure)
{
    uint64_t delay_ms = 0;

    if (!cv_lineup_retry(loop->task->agent->lineup, &loop->attempt, failure, &delay_ms,
                         &loop->error))
        return;
    cv_task_note_retry(loop->task, failure->message, delay_ms);
    loop->state = LOOP_AWAITING_RETRY;
    loop->backoff = cv_timer_new(loop->step.loop, loop->step.run, loop);
    cv_timer_start(loop->backoff, delay_ms);
}

static void on_reply(const CvReply *reply, void *user)
{
    AgentLoop *loop = user;
    const CvModel *model = loop->attempt.model;
    CvUsage usage = reply->usage;

    loop->operation = NULL;
    if (reply->warning)
        cv_task_note_remark(loop->task, reply->warning);
    cv_slots_release(&loop->task->tree->slots, &loop->ticket);
    if (!loop->error && reply->failure.kind == CV_FAILURE_NONE)
        accept_reply(loop, reply);
    else if (!loop->error)
        plan_retry(loop, &reply->failure);
    /* Whatever became of the reply, what the provider counted is billed. */
    if (reply->is_metered) {
        cv_model_set_cost(model, &usage);
        cv_task_note_usage(loop->task, &usage,
                           (CvContext){cv_usage_tokens(&usage), model->context_tokens});
    }
    if (loop->state == LOOP_AWAITING_REPLY)
        cv_soon_schedule(&loop->step);
}

static void send_request(AgentLoop *loop)
{
    static const CvRequestHandler handler = {on_delta, on_reply};
    CvPrompt prompt = make_prompt(loop);
    g_autoptr(GString) system = g_string_new(prompt.system);

    cv_text_append_paragraph(system, cv_toolbox_instructions(loop->task->agent->toolbox));
    prompt.system = system->str;
    cv_task_note_activity(loop->task, "writing");
    loop->state = LOOP_AWAITING_REPLY;
    loop->reply = NULL;
    loop->operation =
        cv_request_start(&loop->task->tree->models, loop->attempt.model, &prompt, &handler, loop);
}

static void run_tools(AgentLoop *loop)
{
    cv_task_note_activity(loop->task, "calling %s", loop->reply->calls[0].name);
    loop->state = LOOP_AWAITING_TOOLS;
    loop->operation = cv_tool_batch_start(loop->task, loop->reply, loop->is_reply_cut,
                                          loop->history, &loop->step);
    /* Even a turn that is ending answers each call, or the history could never be sent again. */
    if (loop->error)
        loop->operation->cancel(loop->operation);
}

static void advance(void *user)
{
    AgentLoop *loop = user;
    void (*next)(AgentLoop *) = end_turn;

    switch (loop->state) {
    case LOOP_IDLE:
        g_assert_not_reached();
    case LOOP_STARTING:
        next = start_iteration;
        break;
    case LOOP_AWAITING_TOOLBOX:
        next = acquire_slot;
        break;
    case LOOP_AWAITING_SLOT:
        next = commit_prompt;
        break;
    case LOOP_AWAITING_COMMIT:
        next = send_request;
        break;
    case LOOP_AWAITING_REPLY:
        if (loop->reply && loop->reply->call_count > 0) {
            run_tools(loop);
            return;
        }
        break;
    case LOOP_AWAITING_RETRY:
        g_clear_pointer(&loop->backoff, cv_timer_free);
        next = acquire_slot;
        break;
    case LOOP_AWAITING_TOOLS:
        g_clear_pointer(&loop->operation, cv_tool_batch_free);
        next = start_iteration;
        break;
    }
    if (loop->error)
        end_turn(loop);
    else
        next(loop);
}

static void start_turn(CvRunner *runner, const char *message, CvDoneFn done, void *user)
{
    AgentLoop *loop = (AgentLoop *)runner;

    if (message) {
        loop->iterations = 0;
        add_message(loop, cv_message_new(CV_ROLE_USER, g_strdup(message)));
    } else {
        /* How often tasks wake it is not the model's doing, so hearing of them is free. */
        loop->iterations--;
    }
    loop->done = done;
    loop->user = user;
    loop->state = LOOP_STARTING;
    cv_soon_schedule(&loop->step);
}

static void cancel(CvRunner *runner)
{
    AgentLoop *loop = (AgentLoop *)runner;

    set_error(loop, CV_ERROR_CANCELLED, "stopped");
    if (loop->operation)
        loop->operation->cancel(loop->operation);
    if (loop->state == LOOP_AWAITING_RETRY)
        cv_timer_stop(loop->backoff);
    if (loop->state == LOOP_AWAITING_RETRY || loop->state == LOOP_AWAITING_SLOT)
        cv_soon_schedule(&loop->step);
}

static void free_loop(CvRunner *runner)
{
    AgentLoop *loop = (AgentLoop *)runner;

    g_ptr_array_unref(loop->history);
    g_free(loop);
}

CvRunner *cv_agent_loop_new(CvTask *task)
{
    AgentLoop *loop = g_new(AgentLoop, 1);

    *loop = (AgentLoop){
        .runner = {start_turn, cancel, free_loop}, .task = task, .history = cv_history_new()};
    cv_soon_init(&loop->step, task->tree->tools.loop, advance, loop);
    return &loop->runner;
}
