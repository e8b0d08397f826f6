/* Runs a worker's call of a task tool. The worker has already approved and recorded the call. */
#include <string.h>

#include "core/value_codec.h"
#include "remote/session/rpc.h"
#include "runtime/call/approval.h"
#include "runtime/task/reports.h"
#include "runtime/tools/task_tools.h"

typedef struct {
    CvRpc rpc; /* first, so the handle converts back */
    CvInvocation invocation;
    char *call_id;
    char *fork;     /* the message of a skill's fork, or NULL for a tool's call */
    bool is_unread; /* the caller is gone, so nobody will read the result */
    CvSoon finish;
} Call;

/* A task counts as reported only once the result that reports it is recorded. */
static void keep_reports(Call *call)
{
    const CvSessionAttempt *attempt = call->rpc.attempt;
    GSList *reports = g_steal_pointer(&call->invocation.reported);

    if (attempt->channel && !call->is_unread && reports)
        g_hash_table_insert(attempt->reports, g_strdup(call->call_id), reports);
    else
        cv_task_withdraw_reports(reports);
}

static void finish(void *user)
{
    g_autofree Call *call = user;
    CvInvocation *invocation = &call->invocation;

    keep_reports(call);
    cv_rpc_end(&call->rpc, json_pack("{so sb sI}", "text", cv_json_text(invocation->output),
                                     "is_error", invocation->is_error, "allowance",
                                     (json_int_t)invocation->caller->result_bytes_left));
    cv_invocation_clear(invocation);
    g_free(call->call_id);
    g_free(call->fork);
}

static void cancel_tool(const Call *call)
{
    if (call->invocation.running && !call->invocation.output)
        call->invocation.running->cancel(call->invocation.running);
}

/* The next attempt makes the same call, and finds the task that this call was blocked on. */
static void cancel(CvRpc *rpc)
{
    const Call *call = (Call *)rpc;

    if (!call->invocation.awaited || call->invocation.caller->agent->kind == CV_AGENT_HARNESS)
        cancel_tool(call);
}

/* A model's conversation gets even the result of a call that was cancelled. A CLI does not. */
void cv_rpcs_abandon_call(CvSessionAttempt *attempt, json_t *message)
{
    const char *call_id = cv_member_text(message, "call_id");
    bool is_unread = attempt->task->agent->kind == CV_AGENT_HARNESS;

    if (is_unread)
        g_hash_table_remove(attempt->reports, call_id);
    for (const GList *link = attempt->rpcs.head; link; link = link->next) {
        Call *call = link->data;

        if (call->rpc.cancel != cancel || strcmp(call->call_id, call_id) != 0)
            continue;
        call->is_unread = is_unread;
        cancel_tool(call);
    }
}

static void start_tool(CvInvocation *invocation, const json_t *request)
{
    const char *name = cv_member_text(request, "tool");
    g_autoptr(GError) error = NULL;

    if (cv_toolbox_bind(invocation->caller->agent->toolbox, name, invocation, &error) &&
        !cv_task_tools_include(invocation))
        cv_fail(&error, "%s is not run for a worker", name);
    if (!error)
        invocation->arguments = cv_parameters_parse(invocation->tool->parameters,
                                                    cv_member_text(request, "arguments"), &error);
    if (error)
        cv_invocation_fail(invocation, "%s", error->message);
    else
        invocation->tool->start(invocation);
}

void cv_rpc_start_call(CvSessionAttempt *attempt, json_t *request)
{
    CvTask *task = attempt->task;
    Call *call = g_new0(Call, 1);

    cv_rpc_begin(&call->rpc, attempt, request);
    cv_rpcs_note_bytes_left(attempt, request);
    cv_soon_init(&call->finish, task->loop, finish, call);
    call->rpc.cancel = cancel;
    call->call_id = g_strdup(cv_member_text(request, "call_id"));
    call->fork = g_strdup(cv_json_get_text(request, "fork"));
    call->invocation = (CvInvocation){
        .context = task->tools, .caller = task, .call_id = call->call_id, .wake = &call->finish};
    if (cv_task_is_ending(task))
        cv_invocation_fail(&call->invocation, CV_CALL_STOPPED);
    else if (call->fork)
        cv_task_tools_fork(&call->invocation, call->fork);
    else
        start_tool(&call->invocation, request);
    if (!call->invocation.output)
        cv_rpc_hold(&call->rpc);
}
