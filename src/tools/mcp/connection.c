#include "tools/mcp/connection.h"

#include <string.h>

#include "base/duration.h"
#include "base/error.h"
#include "base/text.h"
#include "mcp/protocol.h"

enum {
    MAX_LOG_BYTES = 4096,
    QUOTED_LOG_BYTES = 700,
    /* The time limit of a message that no one waits for. It can delay closing by this much. */
    DELIVERY_MS = 1000,
};

typedef enum {
    CONNECTION_OPEN,
    CONNECTION_DRAINING, /* until its requests are done */
    CONNECTION_CLOSING,  /* until its transport is closed */
    CONNECTION_CLOSED,   /* until its requests are done */
} ConnectionState;

struct CvMcpConnection {
    const CvToolContext *context;
    CvMcpTransportKind kind;
    CvMcpTransport *transport;
    const CvMcpConnectionHandler *handler;
    void *user;

    ConnectionState state;
    CvSoon step;
    GError *reason; /* why it is not open */
    char *version;
    int64_t last_id;
    GQueue requests;
    bool is_subscribed;
    GString *log; /* the tail of the server's output other than messages */
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    GList link;
    CvMcpConnection *connection;
    CvMcpClientRequest options;       /* its flags and numbers only */
    int64_t id;                       /* 0 if no reply is due */
    const CvMcpReplyHandler *handler; /* NULL if no one waits for it */
    void *user;

    CvOp *sending;
    CvTimer *deadline;
    bool is_settled;
    json_t *reply;
    GError *error;
    CvSoon finish;
} Request;

static void tell(CvMcpConnection *connection, const json_t *message);

static void finish_request(void *user)
{
    g_autofree Request *request = user;

    g_queue_unlink(&request->connection->requests, &request->link);
    cv_soon_schedule(&request->connection->step);
    if (request->handler)
        request->handler->done(request->reply, request->error, request->user);
    cv_timer_free(request->deadline);
    json_decref(request->reply);
    g_clear_error(&request->error);
}

/* Only the first outcome counts. */
static void settle(Request *request, const json_t *reply, const GError *error)
{
    if (request->is_settled)
        return;
    request->is_settled = true;
    request->reply = json_incref((json_t *)reply);
    if (reply)
        cv_mcp_check_reply(reply, &request->error);
    else if (error)
        request->error = g_error_copy(error);
    cv_timer_stop(request->deadline);
    if (request->sending)
        request->sending->cancel(request->sending);
    else
        cv_soon_schedule(&request->finish);
}

static void on_sent(const GError *error, void *user)
{
    Request *request = user;

    request->sending = NULL;
    if (request->is_settled)
        cv_soon_schedule(&request->finish);
    else if (error || request->id == 0)
        settle(request, NULL, error);
}

static void give_up(Request *request, const GError *error)
{
    CvMcpConnection *connection = request->connection;

    /* In modern streamable HTTP, closing the stream is the way to cancel. */
    if (!request->is_settled && request->options.is_cancellable &&
        !cv_mcp_connection_mirrors_arguments(connection)) {
        g_autoptr(json_t) parameters = json_pack("{sI}", "requestId", (json_int_t)request->id);
        g_autoptr(json_t) message =
            cv_mcp_message(0, "notifications/cancelled", parameters, connection->version);

        tell(connection, message);
    }
    settle(request, NULL, error);
}

static void cancel_request(CvOp *op)
{
    g_autoptr(GError) error = cv_error_new_cancelled();

    give_up((Request *)op, error);
}

static void on_deadline(void *user)
{
    Request *request = user;
    g_autofree char *limit = cv_duration_format(request->options.timeout_ms);
    g_autoptr(GError) error =
        g_error_new(CV_MCP_ERROR, CV_MCP_ERROR_TIMEOUT, "it did not answer within %s", limit);

    give_up(request, error);
}

static Request *start_request(CvMcpConnection *connection, const CvMcpClientRequest *options,
                              int64_t id, const json_t *message)
{
    CvMcpTransport *transport = connection->transport;
    CvMcpEnvelope envelope = {message, connection->version, options->schema};
    Request *request = g_new(Request, 1);

    *request = (Request){.op.cancel = cancel_request,
                         .link.data = request,
                         .connection = connection,
                         .options = *options,
                         .id = id,
                         .deadline = cv_timer_new(connection->step.loop, on_deadline, request)};
    cv_soon_init(&request->finish, connection->step.loop, finish_request, request);
    g_queue_push_tail_link(&connection->requests, &request->link);
    if (options->timeout_ms > 0)
        cv_timer_start(request->deadline, options->timeout_ms);
    if (connection->state == CONNECTION_OPEN)
        request->sending = transport->send(transport, &envelope, on_sent, request);
    if (connection->state != CONNECTION_OPEN || (id == 0 && !request->sending))
        settle(request, NULL, connection->reason);
    return request;
}

/* Sends a message that has no reply, and that no one waits for. */
static void tell(CvMcpConnection *connection, const json_t *message)
{
    start_request(connection, &(CvMcpClientRequest){.timeout_ms = DELIVERY_MS}, 0, message);
}

CvOp *cv_mcp_connection_send(CvMcpConnection *connection, const CvMcpClientRequest *options,
                             const CvMcpReplyHandler *handler, void *user)
{
    int64_t id = options->is_notification ? 0 : ++connection->last_id;
    g_autoptr(json_t) message =
        cv_mcp_message(id, options->method, options->parameters, connection->version);
    Request *request = start_request(connection, options, id, message);

    request->handler = handler;
    request->user = user;
    return &request->op;
}

static Request *find_request(const CvMcpConnection *connection, int64_t id)
{
    for (const GList *link = connection->requests.head; link && id != 0; link = link->next) {
        Request *request = link->data;

        if (request->id == id && !request->is_settled)
            return request;
    }
    return NULL;
}

static void note_progress(const CvMcpConnection *connection, const json_t *parameters)
{
    Request *request =
        find_request(connection, cv_json_get_integer(parameters, "progressToken", 0));

    if (!request || !request->handler->on_progress)
        return;

    g_autofree char *text = cv_mcp_progress_text(parameters);

    if (request->options.progress_renews_timeout)
        cv_timer_start(request->deadline, request->options.timeout_ms);
    request->handler->on_progress(text, request->user);
}

static void on_message(const json_t *message, void *user)
{
    CvMcpConnection *connection = user;
    Request *answered = find_request(connection, cv_jsonrpc_reply_id(message));

    if (answered) {
        settle(answered, message, NULL);
    } else if (json_object_get(message, "method") && json_object_get(message, "id")) {
        g_autoptr(json_t) answer = cv_mcp_answer(message);

        tell(connection, answer);
    } else if (cv_json_text_is(message, "method", "notifications/progress")) {
        note_progress(connection, json_object_get(message, "params"));
    } else if (cv_json_text_is(message, "method", "notifications/tools/list_changed")) {
        connection->handler->on_tools_changed(connection->user);
    }
}

static void on_log(const char *bytes, size_t length, void *user)
{
    GString *log = ((CvMcpConnection *)user)->log;
    size_t kept = MIN(length, MAX_LOG_BYTES);

    g_string_append_len(log, bytes + length - kept, (gssize)kept);
    if (log->len > MAX_LOG_BYTES)
        g_string_erase(log, 0, (gssize)(log->len - MAX_LOG_BYTES));
}

GError *cv_mcp_connection_explain(const CvMcpConnection *connection, const GError *error)
{
    g_autofree char *valid = g_utf8_make_valid(connection->log->str, (gssize)connection->log->len);
    g_autofree char *log = g_strstrip(cv_secrets_mask(connection->context->secrets, valid));
    size_t length = strlen(log);
    size_t skipped = cv_text_fit(log, length, length - MIN(length, QUOTED_LOG_BYTES));
    g_autofree char *line = cv_text_one_line(log + skipped, QUOTED_LOG_BYTES);

    if (length == 0)
        return g_error_copy(error);
    return g_error_new(error->domain, error->code, "%s; its last output: %s%s", error->message,
                       skipped > 0 ? "…" : "", line);
}

char *cv_mcp_connection_find_logged(const CvMcpConnection *connection, const char *expression)
{
    g_autofree char *valid = g_utf8_make_valid(connection->log->str, (gssize)connection->log->len);
    g_autofree char *log = cv_secrets_mask(connection->context->secrets, valid);
    g_autoptr(GRegex) pattern = g_regex_new(expression, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *found =
        g_regex_match(pattern, log, 0, &match) ? g_match_info_fetch(match, 0) : NULL;

    return found ? cv_text_one_line(found, QUOTED_LOG_BYTES) : NULL;
}

static void on_expired(void *user)
{
    CvMcpConnection *connection = user;

    connection->is_subscribed = false;
    connection->handler->on_expired(connection->user);
}

/* Takes `reason`. Messages that no one waits for are kept, so that a cancellation is delivered. */
static void fail_requests(CvMcpConnection *connection, GError *reason)
{
    connection->reason = reason;
    for (const GList *link = connection->requests.head; link; link = link->next) {
        Request *request = link->data;

        if (request->handler)
            settle(request, NULL, reason);
    }
}

static void on_transport_closed(const GError *reason, void *user)
{
    CvMcpConnection *connection = user;
    bool was_open = connection->state == CONNECTION_OPEN;

    connection->state = CONNECTION_CLOSED;
    cv_soon_schedule(&connection->step);
    if (!was_open)
        return;
    fail_requests(connection, cv_mcp_connection_explain(connection, reason));
    connection->handler->on_lost(connection->reason, connection->user);
}

static void free_connection(CvMcpConnection *connection)
{
    connection->transport->free(connection->transport);
    g_string_free(connection->log, TRUE);
    g_clear_error(&connection->reason);
    g_free(connection->version);
    g_free(connection);
}

static void advance(void *user)
{
    CvMcpConnection *connection = user;

    if (connection->requests.length > 0)
        return;
    switch (connection->state) {
    case CONNECTION_DRAINING:
        connection->state = CONNECTION_CLOSING;
        connection->transport->close(connection->transport);
        break;
    case CONNECTION_CLOSED:
        connection->handler->on_closed(connection->user);
        free_connection(connection);
        break;
    case CONNECTION_OPEN:
    case CONNECTION_CLOSING:
        break;
    }
}

void cv_mcp_connection_close(CvMcpConnection *connection)
{
    if (connection->state != CONNECTION_OPEN)
        return;
    connection->state = CONNECTION_DRAINING;
    fail_requests(connection, g_error_new_literal(CV_ERROR, CV_ERROR_FAILED, "it was stopped"));
    cv_soon_schedule(&connection->step);
}

static void on_subscription_ended(const json_t *reply G_GNUC_UNUSED, const GError *error,
                                  void *user)
{
    CvMcpConnection *connection = user;

    /* A subscription that was refused would only be refused again. */
    if (cv_mcp_error_is(error, CV_MCP_ERROR_REJECTED))
        return;
    connection->is_subscribed = false;
    connection->handler->on_tools_changed(connection->user);
}

void cv_mcp_connection_subscribe(CvMcpConnection *connection)
{
    static const CvMcpReplyHandler handler = {.done = on_subscription_ended};
    g_autoptr(json_t) parameters = json_pack("{s{sb}}", "notifications", "toolsListChanged", true);
    CvMcpClientRequest request = {.method = "subscriptions/listen", .parameters = parameters};

    if (connection->is_subscribed || connection->state != CONNECTION_OPEN)
        return;
    connection->is_subscribed = true;
    if (cv_mcp_is_modern(connection->version))
        cv_mcp_connection_send(connection, &request, &handler, connection);
    else if (connection->transport->listen)
        connection->transport->listen(connection->transport);
}

void cv_mcp_connection_set_version(CvMcpConnection *connection, const char *version)
{
    g_free(connection->version);
    connection->version = g_strdup(version);
}

bool cv_mcp_connection_mirrors_arguments(const CvMcpConnection *connection)
{
    return connection->kind == CV_MCP_STREAMABLE && cv_mcp_is_modern(connection->version);
}

CvMcpConnection *cv_mcp_connection_open(const CvToolContext *context, const CvMcpTarget *target,
                                        const CvMcpConnectionHandler *handler, void *user)
{
    static const CvMcpTransportHandler carrying = {on_message, on_log, on_expired,
                                                   on_transport_closed};
    static CvMcpTransport *(*const openers[])(const CvToolContext *, const CvMcpTarget *,
                                              const CvMcpTransportHandler *, void *) = {
        [CV_MCP_STDIO] = cv_mcp_stdio_open,
        [CV_MCP_STREAMABLE] = cv_mcp_streamable_open,
        [CV_MCP_SSE] = cv_mcp_sse_open,
    };
    CvMcpConnection *connection = g_new(CvMcpConnection, 1);

    *connection = (CvMcpConnection){.context = context,
                                    .kind = target->kind,
                                    .handler = handler,
                                    .user = user,
                                    .log = g_string_new(NULL)};
    cv_soon_init(&connection->step, context->loop, advance, connection);
    connection->transport = openers[target->kind](context, target, &carrying, connection);
    return connection;
}
