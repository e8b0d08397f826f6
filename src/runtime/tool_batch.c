#include "runtime/tool_batch.h"

#include <string.h>

#include "base/clip.h"
#include "runtime/approval.h"
#include "runtime/task_progress.h"

/* Each state but the last names what the call waits for. Just one thing wakes it in each. */
typedef enum {
    CALL_AWAITING_TURN,
    CALL_AWAITING_PATHS,
    CALL_AWAITING_COMMIT,
    CALL_AWAITING_TOOL,
    CALL_DONE,
} CallState;

typedef struct Batch Batch;

typedef struct Call {
    Batch *batch;
    const CvToolCall *request;
    CallState state;
    CvSoon step;
    CvInvocation invocation;
    struct Call *follower; /* the next ordered call, which starts when this one is done */
    CvMessage *result;
} Call;

struct Batch {
    CvOp op; /* first, so the handle converts back */
    CvTask *task;
    CvMessage *request;
    GPtrArray *history;
    CvSoon *wake;
    bool is_cut_off;
    bool is_cancelled;
    size_t unfinished;
    Call calls[];
};

static void record(const Call *call, CvEventType type)
{
    const CvTool *tool = call->invocation.tool;
    CvEvent *event = cv_task_new_record(call->batch->task, type);

    event->tool.request = cv_message_ref(call->batch->request);
    event->tool.call = call->request;
    event->tool.description = tool ? tool->description : NULL;
    event->tool.result = call->result ? cv_message_ref(call->result) : NULL;
    event->needs_sync = !call->invocation.output && tool && tool->access != CV_ACCESS_READ;
    cv_task_record(call->batch->task, event);
}

static bool is_incomplete(const Call *call)
{
    const Batch *batch = call->batch;

    return batch->is_cut_off && call == &batch->calls[batch->request->call_count - 1];
}

static void fail_as_stopped(CvInvocation *invocation)
{
    cv_invocation_fail(invocation, "Not run: the task was stopped.");
}

static void prepare(Call *call)
{
    CvInvocation *invocation = &call->invocation;
    const char *name = call->request->name;
    const char *arguments =
        call->request->unmasked ? call->request->unmasked : call->request->arguments;
    g_autoptr(GError) error = NULL;

    if (is_incomplete(call)) {
        cv_invocation_fail(invocation, "Not run: your reply reached its length limit inside this "
                                       "call. Do the work in smaller calls.");
        return;
    }
    if (!invocation->tool) {
        cv_toolbox_bind(call->batch->task->agent->toolbox, name, invocation, &error);
        cv_invocation_fail(invocation, "%s", error->message);
        return;
    }
    invocation->arguments = cv_parameters_parse(invocation->tool->parameters, arguments, &error);
    if (invocation->arguments)
        cv_invocation_resolve_paths(invocation);
    else
        cv_invocation_fail(invocation, "Invalid arguments for %s: %s", name, error->message);
}

static const char *forbidding_setting(const CvInvocation *invocation)
{
    for (size_t i = 0; invocation->toolset->forbids && i < invocation->path_count; i++) {
        const char *setting =
            invocation->toolset->forbids(invocation->state, &invocation->paths[i]);

        if (setting)
            return setting;
    }
    return NULL;
}

static void judge(Call *call)
{
    CvInvocation *invocation = &call->invocation;
    CvAction action = cv_invocation_action(invocation);
    char *refusal = cv_approval_check(call->batch->task, &action, forbidding_setting(invocation));

    if (refusal)
        cv_invocation_finish(invocation, refusal, true);
}

static char *make_result_text(const Call *call)
{
    const CvInvocation *invocation = &call->invocation;
    g_autofree char *masked = cv_secrets_mask(invocation->context->secrets, invocation->output);

    if (invocation->tool && invocation->tool->fits_own_result)
        return g_steal_pointer(&masked);

    g_autoptr(CvClip) clip = cv_clip_new(CV_MAX_RESULT_BYTES);

    cv_clip_append(clip, masked, strlen(masked));

    char *text = cv_clip_text(clip);

    cv_task_note_context_growth(call->batch->task, strlen(text));
    return text;
}

static void finish_batch(Batch *batch)
{
    for (size_t i = 0; i < batch->request->call_count; i++)
        g_ptr_array_add(batch->history, g_steal_pointer(&batch->calls[i].result));
    cv_soon_schedule(batch->wake);
}

static void finish_call(Call *call)
{
    const GPtrArray *changed = call->invocation.changed_files;

    for (guint i = 0; changed && i < changed->len; i++)
        cv_task_note_changed_file(call->batch->task, changed->pdata[i]);
    call->result = cv_message_new(CV_ROLE_TOOL, make_result_text(call));
    call->result->call_id = g_strdup(call->request->id);
    call->result->is_error = call->invocation.is_error;
    call->result->images = g_steal_pointer(&call->invocation.images);
    record(call, CV_EVENT_TOOL_RESULT);
    cv_invocation_clear(&call->invocation);
    if (call->follower)
        cv_soon_schedule(&call->follower->step);
    if (--call->batch->unfinished == 0)
        finish_batch(call->batch);
}

/* A call that has failed or been refused still takes every step, so that it is recorded like any
 * other. Finishing it schedules the step, as the thing awaited would have. */
static void advance(void *user)
{
    Call *call = user;
    CvInvocation *invocation = &call->invocation;
    bool is_cancelled = call->batch->is_cancelled;

    switch (call->state) {
    case CALL_AWAITING_TURN:
        call->state = CALL_AWAITING_PATHS;
        if (is_cancelled)
            fail_as_stopped(invocation);
        else
            prepare(call);
        break;
    case CALL_AWAITING_PATHS:
        record(call, CV_EVENT_TOOL_CALL);
        if (!invocation->output && !is_cancelled)
            judge(call);
        call->state = invocation->output ? CALL_AWAITING_TOOL : CALL_AWAITING_COMMIT;
        if (invocation->output)
            cv_soon_schedule(&call->step);
        else
            cv_journal_wait(call->batch->task->tree->journal, &call->step);
        break;
    case CALL_AWAITING_COMMIT:
        call->state = CALL_AWAITING_TOOL;
        if (is_cancelled)
            fail_as_stopped(invocation);
        else
            invocation->tool->start(invocation);
        break;
    case CALL_AWAITING_TOOL:
        call->state = CALL_DONE;
        finish_call(call);
        break;
    case CALL_DONE:
        g_assert_not_reached();
    }
}

static void cancel(CvOp *op)
{
    Batch *batch = (Batch *)op;

    batch->is_cancelled = true;
    for (size_t i = 0; i < batch->request->call_count; i++) {
        CvOp *running = batch->calls[i].invocation.running;

        if (running)
            running->cancel(running);
    }
}

static void init_call(Call *call, Batch *batch, const CvToolCall *request)
{
    CvTask *task = batch->task;

    *call =
        (Call){.batch = batch,
               .request = request,
               .invocation = {.context = &task->tree->tools, .caller = task, .wake = &call->step}};
    cv_soon_init(&call->step, task->tree->tools.loop, advance, call);
    cv_toolbox_bind(task->agent->toolbox, request->name, &call->invocation, NULL);
}

CvOp *cv_tool_batch_start(CvTask *task, CvMessage *request, bool is_cut_off, GPtrArray *history,
                          CvSoon *wake)
{
    Batch *batch = g_malloc(sizeof *batch + request->call_count * sizeof(Call));
    Call *last_ordered = NULL;

    *batch = (Batch){.op.cancel = cancel,
                     .task = task,
                     .request = request,
                     .history = history,
                     .wake = wake,
                     .is_cut_off = is_cut_off,
                     .unfinished = request->call_count};
    for (size_t i = 0; i < request->call_count; i++) {
        Call *call = &batch->calls[i];

        init_call(call, batch, &request->calls[i]);

        bool is_ordered = call->invocation.tool && call->invocation.tool->is_ordered;

        if (is_ordered && last_ordered)
            last_ordered->follower = call;
        else
            cv_soon_schedule(&call->step);
        last_ordered = is_ordered ? call : last_ordered;
    }
    return &batch->op;
}

void cv_tool_batch_free(CvOp *batch)
{
    g_free(batch);
}
