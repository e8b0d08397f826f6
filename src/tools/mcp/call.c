#include "tools/mcp/call.h"

#include "base/error.h"
#include "mcp/protocol.h"
#include "tools/mcp/content.h"
#include "tools/mcp/definition.h"

enum {
    /* Without a `call_timeout`: how long a call may go with neither reply nor progress. */
    MAX_SILENCE_MS = 5 * 60 * 1000,
    /* A call is sent again after a question from the server, or a session that has expired. */
    MAX_ROUNDS = 8,
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvInvocation *invocation;
    CvMcpServer *server;
    const char *title;
    uint64_t timeout_ms;
    json_t *parameters;
    CvOp *operation;
    int rounds;
    bool is_cancelled;
} Call;

static const char stopped[] = "Cancelled: the task was stopped.";

static void go_on(Call *call);

static void free_call(Call *call)
{
    json_decref(call->parameters);
    g_free(call);
}

static void fail_as_cancelled(Call *call)
{
    cv_invocation_fail(call->invocation, "%s", stopped);
    free_call(call);
}

static void fail(Call *call, const char *what, const GError *error, bool is_unanswered)
{
    bool is_timeout = cv_mcp_error_is(error, CV_MCP_ERROR_TIMEOUT);
    g_autofree char *cause = call->is_cancelled
                                 ? g_strdup(stopped)
                                 : g_strdup_printf("%s %s: %s%s", call->title, what, error->message,
                                                   is_timeout ? " (lifecycle.call_timeout)" : "");

    if (is_unanswered)
        cv_invocation_fail_unanswered(call->invocation, cause);
    else
        cv_invocation_fail(call->invocation, "%s", cause);
    free_call(call);
}

static void succeed(Call *call, const json_t *result)
{
    g_autoptr(GArray) images = cv_images_new();
    char *text = cv_mcp_read_content(result, images);

    if (images->len > 0)
        call->invocation->images = g_steal_pointer(&images);
    cv_invocation_finish(call->invocation, text, json_is_true(json_object_get(result, "isError")));
    free_call(call);
}

static void answer_questions(Call *call, const json_t *result)
{
    g_autoptr(GError) error = NULL;

    if (call->rounds >= MAX_ROUNDS)
        cv_fail(&error, "it keeps asking for input, and there is no one to ask");
    else
        cv_mcp_decline_input(result, call->parameters, &error);
    if (error)
        fail(call, "failed", error, false);
    else
        go_on(call);
}

static void on_reply(const json_t *reply, const GError *error, void *user)
{
    Call *call = user;
    const json_t *result = json_object_get(reply, "result");

    if (reply)
        cv_mcp_server_note_success(call->server);
    if (cv_mcp_error_is(error, CV_MCP_ERROR_EXPIRED) && call->rounds < MAX_ROUNDS)
        go_on(call);
    else if (error)
        fail(call, "failed", error, !reply);
    else if (cv_json_text_is(result, "resultType", "input_required"))
        answer_questions(call, result);
    else
        succeed(call, result);
}

static void on_progress(const char *text, void *user)
{
    const CvInvocation *invocation = ((Call *)user)->invocation;

    invocation->context->report_progress(invocation, text);
}

static void on_server_ready(const GError *error, void *user)
{
    if (error)
        fail(user, "is not available", error, false);
    else
        go_on(user);
}

static void go_on(Call *call)
{
    static const CvMcpReplyHandler handler = {on_progress, on_reply};
    CvMcpConnection *connection = cv_mcp_server_connection(call->server);
    CvMcpClientRequest request = {.method = "tools/call",
                                  .parameters = call->parameters,
                                  .schema = cv_mcp_tool_server_schema(call->invocation->tool),
                                  .is_cancellable = true,
                                  .timeout_ms =
                                      call->timeout_ms ? call->timeout_ms : MAX_SILENCE_MS,
                                  .progress_renews_timeout = call->timeout_ms == 0};

    if (call->is_cancelled) {
        fail_as_cancelled(call);
    } else if (connection) {
        call->rounds++;
        call->operation = cv_mcp_connection_send(connection, &request, &handler, call);
    } else {
        call->operation = cv_mcp_server_wait(call->server, on_server_ready, call);
    }
}

static void cancel(CvOp *op)
{
    Call *call = (Call *)op;

    call->is_cancelled = true;
    call->operation->cancel(call->operation);
}

void cv_mcp_call_start(CvInvocation *invocation, CvMcpServer *server, const char *title,
                       uint64_t timeout_ms)
{
    const CvTool *tool = invocation->tool;
    Call *call = g_new(Call, 1);

    *call = (Call){
        .op.cancel = cancel,
        .invocation = invocation,
        .server = server,
        .title = title,
        .timeout_ms = timeout_ms,
        .parameters = json_pack("{ss so}", "name", tool->original_name, "arguments",
                                cv_mcp_tool_arguments(tool, invocation->arguments)),
    };
    invocation->running = &call->op;
    go_on(call);
}
