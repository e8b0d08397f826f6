#include "tools/mcp/exchange.h"

#include <string.h>

#include "base/error.h"
#include "jsonrpc/reader.h"
#include "mcp/protocol.h"
#include "tools/mcp/web.h"

enum {
    MAX_REDIRECTS = 3,
    MAX_ERROR_BODY_BYTES = 16 * 1024,
    DEFAULT_RETRY_MS = 1000,
    MIN_RETRY_MS = 50,
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    const CvToolContext *context;
    CvMcpExchangeOptions options; /* its flags only */
    const char *method;
    char *url; /* NULL while it is held */
    GPtrArray *headers;
    char *body;
    int64_t id; /* of the message */
    bool is_call;
    const CvMcpExchangeHandler *handler;
    void *user;

    CvOp *transfer;
    CvJsonRpcReader *reader; /* NULL until a good response has begun */
    GString *error_body;
    CvTimer *pause; /* delays the next transfer or, after an error, the end */
    char *last_event_id;
    uint64_t retry_ms;
    int redirects;
    bool is_answered;
    GError *error;
} Exchange;

static void finish(Exchange *exchange)
{
    exchange->handler->done(exchange->error, exchange->user);
    cv_timer_free(exchange->pause);
    g_string_free(exchange->error_body, TRUE);
    g_ptr_array_unref(exchange->headers);
    g_clear_error(&exchange->error);
    g_free(exchange->last_event_id);
    g_free(exchange->body);
    g_free(exchange->url);
    g_free(exchange);
}

/* Takes `error`. Only the first error is kept. */
static void abort_with(Exchange *exchange, GError *error)
{
    if (exchange->error) {
        g_error_free(error);
        return;
    }
    exchange->error = error;
    if (exchange->transfer)
        exchange->transfer->cancel(exchange->transfer);
    else
        cv_timer_start(exchange->pause, 0);
}

static void cancel(CvOp *op)
{
    abort_with((Exchange *)op, cv_error_new_cancelled());
}

static void on_message(const json_t *message, void *user)
{
    Exchange *exchange = user;

    exchange->is_answered |= exchange->id != 0 && cv_jsonrpc_reply_id(message) == exchange->id;
    exchange->handler->on_message(message, exchange->user);
}

static void on_text(const char *text, void *user)
{
    Exchange *exchange = user;
    const CvSse *events = cv_jsonrpc_reader_events(exchange->reader);

    if (!events || !exchange->handler->on_endpoint || strcmp(cv_sse_name(events), "endpoint") != 0)
        return;

    GError *error = NULL;
    g_autofree char *url = cv_mcp_resolve_url(exchange->url, text, &error);

    if (url)
        exchange->handler->on_endpoint(url, exchange->user);
    else
        abort_with(exchange, error);
}

static bool is_success(CvTransfer *transfer)
{
    return cv_transfer_status(transfer) / 100 == 2;
}

static void begin_reading(Exchange *exchange, CvTransfer *transfer)
{
    static const CvJsonRpcReaderHandler handler = {on_message, on_text};
    const char *type = cv_transfer_header(transfer, "Content-Type");
    bool is_stream = type && strcasestr(type, "text/event-stream");
    const char *session = cv_transfer_header(transfer, "Mcp-Session-Id");

    exchange->reader =
        cv_jsonrpc_reader_new(is_stream ? CV_JSONRPC_FRAMING_EVENTS : CV_JSONRPC_FRAMING_WHOLE,
                              CV_MCP_MAX_MESSAGE_BYTES, &handler, exchange);
    if (cv_mcp_is_header_value(session) && exchange->handler->on_session)
        exchange->handler->on_session(session, exchange->user);
}

static void on_body(const char *bytes, size_t length, void *user)
{
    Exchange *exchange = user;
    CvTransfer *transfer = cv_transfer_of(exchange->transfer);

    if (!exchange->reader && is_success(transfer))
        begin_reading(exchange, transfer);
    if (exchange->reader)
        cv_jsonrpc_reader_feed(exchange->reader, bytes, length);
    else if (exchange->error_body->len < MAX_ERROR_BODY_BYTES)
        g_string_append_len(exchange->error_body, bytes, (gssize)length);
}

static void follow_redirect(Exchange *exchange, CvTransfer *transfer)
{
    const char *location = cv_transfer_header(transfer, "Location");
    char *url = cv_mcp_resolve_url(exchange->url, location ? location : "", &exchange->error);

    if (!url)
        return;
    g_free(exchange->url);
    exchange->url = url;
    if (++exchange->redirects > MAX_REDIRECTS)
        cv_fail(&exchange->error, "it redirects in a loop");
}

static void read_refusal(Exchange *exchange, int status)
{
    g_autoptr(json_t) reply = cv_json_object_or_empty(exchange->error_body->str);
    /* A server that fails before it reads the request's body cannot give the request's ID. */
    bool is_reply = cv_jsonrpc_reply_id(reply) == exchange->id ||
                    cv_mcp_read_probe(reply) != CV_MCP_PROBE_LEGACY;
    g_autoptr(GError) error =
        cv_mcp_status_error(status, exchange->error_body->str, exchange->options.has_session);

    if (exchange->id != 0 && is_reply && !cv_mcp_error_is(error, CV_MCP_ERROR_EXPIRED)) {
        json_object_set_new(reply, "id", json_integer(exchange->id));
        on_message(reply, exchange);
    } else {
        exchange->error = g_steal_pointer(&error);
    }
}

/* Returns whether the stream will be resumed. */
static bool plan_resumption(Exchange *exchange, const CvSse *events)
{
    if (!events || exchange->is_answered || !exchange->options.is_resumable)
        return false;
    if (cv_mcp_is_header_value(cv_sse_last_id(events))) {
        g_free(exchange->last_event_id);
        exchange->last_event_id = g_strdup(cv_sse_last_id(events));
    }
    exchange->retry_ms = MAX(cv_sse_retry_ms(events, exchange->retry_ms), MIN_RETRY_MS);
    exchange->method = "GET";
    g_clear_pointer(&exchange->body, g_free);
    return exchange->last_event_id || exchange->options.is_endless;
}

static void judge_ending(Exchange *exchange, const GError *error)
{
    if (exchange->error || exchange->is_answered)
        return;
    if (error)
        cv_fail(&exchange->error, "%s", error->message);
    else if (exchange->options.expects_reply)
        cv_fail(&exchange->error, "its response ended without a reply");
}

static void on_transfer_done(CvTransfer *transfer, const GError *error, void *user)
{
    Exchange *exchange = user;
    bool is_broken = exchange->error || error;
    int status = is_broken ? 0 : cv_transfer_status(transfer);

    exchange->transfer = NULL;
    if (status == 307 || status == 308) {
        follow_redirect(exchange, transfer);
        cv_timer_start(exchange->pause, 0);
        return;
    }
    if (status >= 300)
        read_refusal(exchange, status);
    else if (!is_broken && exchange->reader)
        cv_jsonrpc_reader_finish(exchange->reader);

    g_autoptr(CvJsonRpcReader) reader = g_steal_pointer(&exchange->reader);

    if (!exchange->error && reader && plan_resumption(exchange, cv_jsonrpc_reader_events(reader))) {
        /* The request has run by now, so a later error must not look like an expired session, which
         * would cause it to be sent again. */
        if (exchange->options.expects_reply)
            exchange->options.has_session = false;
        cv_timer_start(exchange->pause, exchange->retry_ms);
        return;
    }
    judge_ending(exchange, error);
    finish(exchange);
}

static void transmit(Exchange *exchange)
{
    static const CvHttpHandler handler = {.on_body = on_body, .done = on_transfer_done};
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    g_autofree char *resumption = g_strconcat("Last-Event-ID: ", exchange->last_event_id, NULL);

    g_ptr_array_extend(headers, exchange->headers, NULL, NULL);
    g_ptr_array_add(headers, exchange->body ? (char *)"Accept: application/json, text/event-stream"
                                            : (char *)"Accept: text/event-stream");
    if (exchange->body)
        g_ptr_array_add(headers, (char *)"Content-Type: application/json");
    if (exchange->last_event_id)
        g_ptr_array_add(headers, resumption);
    g_ptr_array_add(headers, NULL);

    CvHttpRequest request = {.url = exchange->url,
                             .headers = (const char *const *)headers->pdata,
                             .body = g_strdup(exchange->body),
                             .method = exchange->method,
                             .has_side_effects = exchange->is_call && exchange->body};

    g_string_truncate(exchange->error_body, 0);
    exchange->transfer = cv_http_start(exchange->context->http, request, &handler, exchange);
}

static void on_pause_over(void *user)
{
    Exchange *exchange = user;

    if (exchange->error)
        finish(exchange);
    else
        transmit(exchange);
}

void cv_mcp_exchange_release(CvOp *op, const char *url)
{
    Exchange *exchange = (Exchange *)op;

    if (exchange->url || exchange->error)
        return;
    exchange->url = g_strdup(url);
    transmit(exchange);
}

CvOp *cv_mcp_exchange_start(const CvToolContext *context, const CvMcpExchangeOptions *options,
                            const CvMcpExchangeHandler *handler, void *user)
{
    Exchange *exchange = g_new(Exchange, 1);
    const json_t *message = options->message;

    *exchange = (Exchange){
        .op.cancel = cancel,
        .context = context,
        .options = *options,
        .method = options->method,
        .headers = g_ptr_array_new_with_free_func(g_free),
        .body = message ? cv_json_dump(message) : NULL,
        .id = json_object_get(message, "method") ? cv_json_get_integer(message, "id", 0) : 0,
        .is_call = cv_json_text_is(message, "method", "tools/call"),
        .handler = handler,
        .user = user,
        .error_body = g_string_new(NULL),
        .pause = cv_timer_new(context->loop, on_pause_over, exchange),
        .retry_ms = DEFAULT_RETRY_MS,
    };
    for (guint i = 0; options->headers && i < options->headers->len; i++)
        g_ptr_array_add(exchange->headers, g_strdup(options->headers->pdata[i]));
    if (!options->is_held)
        cv_mcp_exchange_release(&exchange->op, options->url);
    return &exchange->op;
}
