#include "model/request.h"

#include "base/duration.h"
#include "model/decoder.h"
#include "model/scripted_request.h"

/* How long a server may keep a response open after its end marker. Waiting at all is what lets the
 * connection be used again. */
enum {
    CLOSING_GRACE_MS = 1000
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    const CvModelClient *client;
    const CvModel *model;
    CvOp *transfer;
    CvTimer *watchdog;
    CvReply reply;
    CvDecoder *decoder;
    const CvRequestHandler *handler;
    void *user;
} Request;

static void cancel(CvOp *op)
{
    Request *request = (Request *)op;

    cv_failure_set(&request->reply.failure, CV_FAILURE_FINAL, "stopped");
    if (request->transfer)
        request->transfer->cancel(request->transfer);
}

static void on_silence(void *user)
{
    Request *request = user;
    g_autofree char *duration = cv_duration_format(request->client->idle_timeout_ms);

    if (request->reply.stop == CV_STOP_NONE && !request->reply.is_closed)
        cv_failure_set(&request->reply.failure, CV_FAILURE_TRANSIENT,
                       "stalled: nothing arrived for %s (see --idle-timeout)", duration);
    request->transfer->cancel(request->transfer);
}

static void on_body(const char *bytes, size_t length, void *user)
{
    Request *request = user;
    const CvReply *reply = &request->reply;

    if (reply->is_closed)
        return;
    cv_decoder_feed(request->decoder, bytes, length);
    cv_timer_start(request->watchdog,
                   reply->is_closed ? CLOSING_GRACE_MS : request->client->idle_timeout_ms);
    if (reply->failure.kind != CV_FAILURE_NONE)
        request->transfer->cancel(request->transfer);
}

static void read_retry_headers(CvTransfer *transfer, CvFailure *failure)
{
    g_autofree char *milliseconds = g_strdup(cv_transfer_header(transfer, "retry-after-ms"));
    g_autofree char *should_retry = g_strdup(cv_transfer_header(transfer, "x-should-retry"));

    failure->retry_after_ms =
        cv_failure_parse_retry_after(milliseconds, cv_transfer_header(transfer, "retry-after"));
    if (g_strcmp0(should_retry, "false") == 0 && failure->kind != CV_FAILURE_OVERFLOW)
        failure->kind = CV_FAILURE_FINAL;
    else if (g_strcmp0(should_retry, "true") == 0 && failure->kind == CV_FAILURE_FINAL)
        failure->kind = CV_FAILURE_TRANSIENT;
}

/* A URL may hold a password, or a key in its query. */
static char *displayable_url(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_PARSE_RELAXED, NULL);

    if (!uri)
        return g_strdup("the base URL");
    return g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY);
}

static void append_advice(GString *message, const Request *request, int status)
{
    const CvModel *model = request->model;
    g_autofree char *url = displayable_url(model->url);
    bool is_wrong_place = (status >= 300 && status < 400) || status == 404 || status == 405 ||
                          g_str_has_prefix(request->reply.failure.message, "HTTP 200");

    if (status == 401 && !model->key_variable)
        g_string_append(message, "; no key was sent: name its variable with 'token_key'");
    else if (status == 401)
        g_string_append_printf(message, model->has_key ? "; check the key in %s" : "; set %s",
                               model->key_variable);
    else if (is_wrong_place)
        g_string_append_printf(message, "; check the model's name and the URL, %s", url);
}

static void explain_failure(Request *request, int status)
{
    CvFailure *failure = &request->reply.failure;
    GString *message = g_string_new(NULL);

    g_string_printf(message, "%s: %s", request->model->label, failure->message);
    append_advice(message, request, status);
    cv_secrets_mask_pending(request->client->secrets, message);
    g_free(failure->message);
    failure->message = g_string_free(message, FALSE);
}

static void on_done(CvTransfer *transfer, const GError *error, void *user)
{
    g_autofree Request *request = user;
    CvFailure *failure = &request->reply.failure;
    int status = cv_transfer_status(transfer);

    request->transfer = NULL;
    if (error && status == 0)
        cv_failure_set(failure,
                       cv_transfer_is_hopeless(transfer) ? CV_FAILURE_FINAL : CV_FAILURE_TRANSIENT,
                       "%s", error->message);
    cv_decoder_end(request->decoder, status, error ? error->message : NULL);
    cv_reply_flush(&request->reply);
    if (status >= 300)
        read_retry_headers(transfer, failure);
    if (failure->kind != CV_FAILURE_NONE)
        explain_failure(request, status);

    request->handler->done(&request->reply, request->user);
    cv_timer_free(request->watchdog);
    cv_decoder_free(request->decoder);
    cv_reply_clear(&request->reply);
}

CvOp *cv_request_start(const CvModelClient *client, const CvModel *model, const CvPrompt *prompt,
                       const CvRequestHandler *handler, void *user)
{
    static const CvHttpHandler http_handler = {on_body, on_done};

    if (model->script)
        return cv_scripted_request_start(client, model->script, prompt, handler, user);

    Request *request = g_new(Request, 1);
    g_autoptr(json_t) body = model->provider->codec->encode(&model->settings, prompt);
    CvHttpRequest post = {.url = model->url,
                          .headers = (const char *const *)model->headers->pdata,
                          .body = cv_json_dump(body)};

    *request = (Request){.op.cancel = cancel,
                         .client = client,
                         .model = model,
                         .watchdog = cv_timer_new(client->loop, on_silence, request),
                         .decoder = cv_decoder_new(model->provider->codec, &request->reply),
                         .handler = handler,
                         .user = user};
    cv_reply_init(&request->reply, client->secrets, handler->on_delta, user);
    cv_timer_start(request->watchdog, client->idle_timeout_ms);
    request->transfer = cv_http_start(client->http, post, &http_handler, request);
    return &request->op;
}
