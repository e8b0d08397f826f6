/* Streamable HTTP: a POST for each message, whose response carries the reply. */
#include "base/error.h"
#include "base/text.h"
#include "mcp/headers.h"
#include "mcp/protocol.h"
#include "tools/mcp/exchange.h"
#include "tools/mcp/transport.h"

/* How long ending a session may delay covey's exit. */
enum {
    END_SESSION_MS = 1000
};

typedef struct {
    CvMcpTransport transport; /* first, so the handle converts back */
    const CvToolContext *context;
    const CvMcpTarget *target;
    const CvMcpTransportHandler *handler;
    void *user;

    char *session;
    unsigned session_number; /* changes with `session` */
    char *version;
    GPtrArray *own_sends; /* the listening stream and the DELETE, which no one else waits for */
    bool is_closing;
    CvTimer *deadline;
    CvSoon closed;
} Streamable;

typedef struct {
    Streamable *transport;
    CvOp *exchange;
    unsigned session_number;
    bool is_initialize;
    CvDoneFn done; /* NULL for the transport's own sends */
    void *user;
} Send;

static void set_session(Streamable *self, const char *id)
{
    cv_text_assign(&self->session, id);
    self->session_number++;
}

static void on_message(const json_t *message, void *user)
{
    const Streamable *self = ((Send *)user)->transport;

    self->handler->on_message(message, self->user);
}

static void on_session(const char *id, void *user)
{
    const Send *send = user;

    if (send->is_initialize)
        set_session(send->transport, id);
}

static void cancel_own_sends(void *user)
{
    const Streamable *self = user;

    for (guint i = 0; i < self->own_sends->len; i++) {
        CvOp *exchange = ((Send *)self->own_sends->pdata[i])->exchange;

        exchange->cancel(exchange);
    }
}

static void on_send_done(const GError *error, void *user)
{
    g_autofree Send *send = user;
    Streamable *self = send->transport;

    g_ptr_array_remove(self->own_sends, send);
    if (cv_mcp_error_is(error, CV_MCP_ERROR_EXPIRED) &&
        send->session_number == self->session_number) {
        set_session(self, NULL);
        self->handler->on_expired(self->user);
    }
    if (send->done)
        send->done(error, send->user);
    if (self->is_closing && self->own_sends->len == 0)
        cv_soon_schedule(&self->closed);
}

static GPtrArray *make_headers(const Streamable *self)
{
    const GPtrArray *configured = self->target->headers;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; configured && i < configured->len; i++)
        g_ptr_array_add(lines, g_strdup(configured->pdata[i]));
    if (self->session)
        g_ptr_array_add(lines, g_strconcat("Mcp-Session-Id: ", self->session, NULL));
    if (self->version)
        g_ptr_array_add(lines, g_strconcat("MCP-Protocol-Version: ", self->version, NULL));
    return lines;
}

static Send *start_send(Streamable *self, CvMcpExchangeOptions options)
{
    static const CvMcpExchangeHandler handler = {
        .on_message = on_message, .on_session = on_session, .done = on_send_done};
    Send *send = g_new(Send, 1);

    options.url = self->target->url;
    *send = (Send){.transport = self, .session_number = self->session_number};
    send->exchange = cv_mcp_exchange_start(self->context, &options, &handler, send);
    return send;
}

static CvOp *send_message(CvMcpTransport *transport, const CvMcpEnvelope *envelope, CvDoneFn done,
                          void *user)
{
    Streamable *self = (Streamable *)transport;
    const json_t *message = envelope->message;
    bool is_modern = cv_mcp_is_modern(envelope->version);
    bool is_request = json_object_get(message, "method") && json_object_get(message, "id");

    cv_text_assign(&self->version, envelope->version);

    g_autoptr(GPtrArray) headers = make_headers(self);

    if (is_modern)
        cv_mcp_add_mirror_headers(headers, message, envelope->schema);

    Send *send = start_send(self, (CvMcpExchangeOptions){.method = "POST",
                                                         .headers = headers,
                                                         .message = message,
                                                         .expects_reply = is_request,
                                                         .is_resumable = is_request && !is_modern,
                                                         .has_session = self->session != NULL});

    send->is_initialize = cv_json_text_is(message, "method", CV_MCP_INITIALIZE);
    send->done = done;
    send->user = user;
    return send->exchange;
}

/* The stream is optional, so its failure is ignored, and says nothing about the session. */
static void start_listening(CvMcpTransport *transport)
{
    Streamable *self = (Streamable *)transport;
    g_autoptr(GPtrArray) headers = make_headers(self);
    CvMcpExchangeOptions options = {
        .method = "GET", .headers = headers, .is_resumable = true, .is_endless = true};

    cancel_own_sends(self);
    g_ptr_array_add(self->own_sends, start_send(self, options));
}

static void close_transport(CvMcpTransport *transport)
{
    Streamable *self = (Streamable *)transport;
    g_autoptr(GPtrArray) headers = make_headers(self);
    CvMcpExchangeOptions options = {.method = "DELETE", .headers = headers};

    self->is_closing = true;
    cancel_own_sends(self);
    if (self->session)
        g_ptr_array_add(self->own_sends, start_send(self, options));
    if (self->own_sends->len == 0)
        cv_soon_schedule(&self->closed);
    cv_timer_start(self->deadline, END_SESSION_MS);
}

static void on_closed(void *user)
{
    const Streamable *self = user;
    g_autoptr(GError) reason = cv_error_new_cancelled();

    self->handler->on_closed(reason, self->user);
}

static void free_transport(CvMcpTransport *transport)
{
    Streamable *self = (Streamable *)transport;

    cv_timer_free(self->deadline);
    g_ptr_array_unref(self->own_sends);
    g_free(self->session);
    g_free(self->version);
    g_free(self);
}

CvMcpTransport *cv_mcp_streamable_open(const CvToolContext *context, const CvMcpTarget *target,
                                       const CvMcpTransportHandler *handler, void *user)
{
    Streamable *self = g_new(Streamable, 1);

    *self = (Streamable){
        .transport = {send_message, start_listening, close_transport, free_transport},
        .context = context,
        .target = target,
        .handler = handler,
        .user = user,
        .own_sends = g_ptr_array_new(),
        .deadline = cv_timer_new(context->loop, cancel_own_sends, self),
    };
    cv_soon_init(&self->closed, context->loop, on_closed, self);
    return &self->transport;
}
