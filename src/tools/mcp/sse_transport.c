/* The legacy SSE transport: one stream carries every reply, and names where to POST. */
#include "base/error.h"
#include "base/text.h"
#include "tools/mcp/exchange.h"
#include "tools/mcp/transport.h"

typedef struct {
    CvMcpTransport transport; /* first, so the handle converts back */
    const CvToolContext *context;
    const CvMcpTarget *target;
    const CvMcpTransportHandler *handler;
    void *user;
    CvOp *stream;
    char *endpoint; /* NULL until the stream has named it */
    GPtrArray *posts;
} Sse;

typedef struct {
    Sse *transport;
    CvOp *exchange;
    CvDoneFn done;
    void *user;
} Post;

static void on_stream_message(const json_t *message, void *user)
{
    const Sse *self = user;

    self->handler->on_message(message, self->user);
}

static void on_endpoint(const char *url, void *user)
{
    Sse *self = user;

    cv_text_assign(&self->endpoint, url);
    for (guint i = 0; i < self->posts->len; i++)
        cv_mcp_exchange_release(((Post *)self->posts->pdata[i])->exchange, url);
}

static void on_stream_done(const GError *error, void *user)
{
    const Sse *self = user;
    g_autoptr(GError) reason = NULL;

    cv_fail(&reason, "%s", error ? error->message : "it closed its event stream");
    self->handler->on_closed(reason, self->user);
}

static void on_post_message(const json_t *message, void *user)
{
    on_stream_message(message, ((Post *)user)->transport);
}

static void on_post_done(const GError *error, void *user)
{
    g_autofree Post *post = user;

    g_ptr_array_remove(post->transport->posts, post);
    post->done(error, post->user);
}

static CvOp *send_message(CvMcpTransport *transport, const CvMcpEnvelope *envelope, CvDoneFn done,
                          void *user)
{
    static const CvMcpExchangeHandler handler = {.on_message = on_post_message,
                                                 .done = on_post_done};
    Sse *self = (Sse *)transport;
    Post *post = g_new(Post, 1);
    CvMcpExchangeOptions options = {.method = "POST",
                                    .url = self->endpoint,
                                    .headers = self->target->headers,
                                    .message = envelope->message,
                                    .is_held = !self->endpoint};

    *post = (Post){.transport = self, .done = done, .user = user};
    post->exchange = cv_mcp_exchange_start(self->context, &options, &handler, post);
    g_ptr_array_add(self->posts, post);
    return post->exchange;
}

static void close_transport(CvMcpTransport *transport)
{
    CvOp *stream = ((Sse *)transport)->stream;

    stream->cancel(stream);
}

static void free_transport(CvMcpTransport *transport)
{
    Sse *self = (Sse *)transport;

    g_ptr_array_unref(self->posts);
    g_free(self->endpoint);
    g_free(self);
}

CvMcpTransport *cv_mcp_sse_open(const CvToolContext *context, const CvMcpTarget *target,
                                const CvMcpTransportHandler *handler, void *user)
{
    static const CvMcpExchangeHandler streaming = {
        .on_message = on_stream_message, .on_endpoint = on_endpoint, .done = on_stream_done};
    Sse *self = g_new(Sse, 1);
    CvMcpExchangeOptions options = {
        .method = "GET", .url = target->url, .headers = target->headers};

    *self = (Sse){
        .transport = {.send = send_message, .close = close_transport, .free = free_transport},
        .context = context,
        .target = target,
        .handler = handler,
        .user = user,
        .posts = g_ptr_array_new(),
    };
    self->stream = cv_mcp_exchange_start(context, &options, &streaming, self);
    return &self->transport;
}
