#include "model/request.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/duration.h"
#include "model/adaptation.h"
#include "model/debug_log.h"
#include "model/decoder.h"
#include "model/ending.h"
#include "model/error_hints.h"
#include "model/scripted_request.h"
#include "model/window_probe.h"

enum {
    /* How long a server may keep a response open after its end marker. Waiting at all is what lets
     * the connection be used again. */
    CLOSING_GRACE_MS = 1000,
    /* This errs high, so that only a prompt that surely overflows is held back. */
    MOST_BYTES_PER_TOKEN = 6,
    /* A server may send only keep-alives during hidden reasoning, so those get a longer timeout. */
    IDLE_TIMEOUTS_OF_KEEP_ALIVES = 2,
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    const CvModelClient *client;
    const CvModel *model;
    /* These are copied when the body is made, as another request may change the model's. */
    unsigned revision;
    char *url;
    char *source;
    char *purpose; /* for the log */
    CvLoggedRequest *logged;
    char *body; /* until it is sent */
    bool has_tools;
    int64_t output_cap;  /* that the body names, or 0 */
    size_t prompt_bytes; /* only counted for a model that has a window probe */
    CvOp *pending; /* the wait for the probe, and then the transfer; NULL once that has ended */
    CvTimer *watchdog;
    uint64_t progress_ms;      /* when it was sent, or when the last of the reply itself came */
    bool has_only_keep_alives; /* the watchdog now times a spell of nothing but keep-alives */
    bool has_read_head;
    CvReply reply;
    CvDecoder *decoder;
    const CvRequestHandler *handler;
    void *user;
} Request;

static void cancel(CvOp *op)
{
    Request *request = (Request *)op;

    cv_failure_set(&request->reply.failure, CV_FAILURE_FINAL, "stopped");
    cv_op_cancel(request->pending);
}

static void on_silence(void *user)
{
    Request *request = user;
    bool has_keep_alives = request->has_only_keep_alives;
    g_autofree char *duration = cv_duration_format(
        request->client->idle_timeout_ms * (has_keep_alives ? IDLE_TIMEOUTS_OF_KEEP_ALIVES : 1));

    if (request->reply.stop == CV_STOP_NONE && !request->reply.is_closed)
        cv_failure_set(&request->reply.failure, CV_FAILURE_TRANSIENT,
                       "stalled: nothing %sarrived for %s (see --idle-timeout)",
                       has_keep_alives ? "but keep-alives " : "", duration);
    request->pending->cancel(request->pending);
}

static const char *get_header(const char *name, void *user)
{
    return cv_transfer_header(user, name);
}

/* Delays in the headers count from the response's start, which may be minutes before its end. */
static void read_head(Request *request, CvTransfer *transfer)
{
    if (request->has_read_head)
        return;
    request->has_read_head = true;
    cv_allowances_read(request->reply.allowances, get_header, transfer);
    if (cv_transfer_status(transfer) >= 300)
        cv_decoder_expect_error(request->decoder);
}

static void restart_watchdog(Request *request)
{
    uint64_t idle_ms = request->client->idle_timeout_ms;
    uint64_t longest_ms = idle_ms * IDLE_TIMEOUTS_OF_KEEP_ALIVES;
    uint64_t waited_ms = uv_now(request->client->loop) - request->progress_ms;
    uint64_t left_ms = longest_ms - MIN(waited_ms, longest_ms);

    request->has_only_keep_alives = left_ms < idle_ms;
    cv_timer_start(request->watchdog,
                   request->reply.is_closed ? CLOSING_GRACE_MS : MIN(idle_ms, left_ms));
}

static void note_progress(Request *request)
{
    request->progress_ms = uv_now(request->client->loop);
    if (request->handler->on_output)
        request->handler->on_output(cv_decoder_guess_tokens(request->decoder), request->user);
}

static void on_body(const char *bytes, size_t length, void *user)
{
    Request *request = user;
    const CvReply *reply = &request->reply;
    size_t progress = cv_decoder_progress(request->decoder);

    cv_debug_log_body(request->logged, cv_transfer_of(request->pending), bytes, length);
    if (reply->is_closed)
        return;
    read_head(request, cv_transfer_of(request->pending));
    cv_decoder_feed(request->decoder, bytes, length);
    if (cv_decoder_progress(request->decoder) > progress)
        note_progress(request);
    restart_watchdog(request);
    if (reply->failure.kind != CV_FAILURE_NONE)
        request->pending->cancel(request->pending);
}

static void read_retry_headers(CvTransfer *transfer, CvFailure *failure)
{
    g_autofree char *milliseconds = g_strdup(cv_transfer_header(transfer, "retry-after-ms"));
    g_autofree char *should_retry = g_strdup(cv_transfer_header(transfer, "x-should-retry"));
    int64_t delay_ms =
        cv_failure_parse_retry_after(milliseconds, cv_transfer_header(transfer, "retry-after"));

    if (delay_ms >= 0)
        failure->retry_after_ms = delay_ms;
    /* The header is about repeating the same request, but these failures lead to a changed one. */
    if (failure->kind == CV_FAILURE_OVERFLOW || failure->cause == CV_CAUSE_BAD_REPLY)
        return;
    if (g_strcmp0(should_retry, "false") == 0)
        failure->kind = CV_FAILURE_FINAL;
    else if (g_strcmp0(should_retry, "true") == 0 && failure->kind == CV_FAILURE_FINAL)
        failure->kind = CV_FAILURE_TRANSIENT;
}

static void explain_failure(Request *request, int status)
{
    CvFailure *failure = &request->reply.failure;
    g_autofree char *cause = failure->message;
    g_autofree char *hint =
        failure->cause == CV_CAUSE_QUIRK
            ? NULL
            : cv_error_hints_on_failure(&request->model->endpoint, status, cause);
    g_autofree char *message = g_strconcat(request->model->label, ": ", cause, hint, NULL);

    failure->message = cv_secrets_mask(request->client->secrets, message);
}

/* Tags the reasoning state with its source, so that no other model is sent it. */
static void tag_state(Request *request)
{
    CvReply *reply = &request->reply;

    if (reply->provider_state)
        reply->provider_state = json_pack("{so}", request->source, reply->provider_state);
}

/* The only sign that a server has cut the prompt is that it fills the window exactly. */
static void check_for_cut_prompt(Request *request)
{
    int64_t window = cv_window_probe_cut_at_tokens(request->model->window_probe);

    if (window > 0 && request->reply.usage.input_tokens == window)
        cv_failure_set(&request->reply.failure, CV_FAILURE_OVERFLOW,
                       "the server cut the prompt to its window of %" PRId64
                       " tokens; raise OLLAMA_CONTEXT_LENGTH where it runs",
                       window);
}

static void finish(Request *request, int status)
{
    if (request->reply.failure.kind != CV_FAILURE_NONE)
        explain_failure(request, status);
    request->handler->done(&request->reply, request->user);
    cv_timer_free(request->watchdog);
    cv_decoder_free(request->decoder);
    cv_reply_clear(&request->reply);
    g_free(request->purpose);
    g_free(request->source);
    g_free(request->url);
    g_free(request->body);
    g_free(request);
}

/* A stall or a stop has set its own failure by now. */
static void explain_no_response(CvFailure *failure, const CvTransfer *transfer, const GError *error)
{
    bool was_sent = cv_transfer_was_sent(transfer);

    if (failure->kind == CV_FAILURE_NONE) {
        cv_failure_set(failure,
                       cv_transfer_is_hopeless(transfer) ? CV_FAILURE_FINAL : CV_FAILURE_TRANSIENT,
                       "%s", error->message);
        failure->cause = was_sent ? CV_CAUSE_UNAVAILABLE : CV_CAUSE_UNREACHABLE;
    }
    failure->is_unbilled = !was_sent;
}

/* Over the Responses API, llama.cpp reports every reply as completed, and a gateway may give no
 * stop reason. The only sign of a cut is then a token count that equals its limit. */
static void check_for_unreported_cut(Request *request)
{
    CvReply *reply = &request->reply;
    bool may_be_cut = g_strcmp0(reply->stop_reason, "completed") == 0 ||
                      g_strcmp0(reply->stop_reason, "unstated") == 0;

    if (may_be_cut && reply->usage.output_tokens > 0 &&
        (reply->usage.output_tokens == request->output_cap ||
         cv_usage_tokens(&reply->usage) == request->model->context_tokens))
        cv_reply_set_stop(reply, CV_STOP_LENGTH, "length");
}

/* A reply that the window has cut off would have room after a compaction, unless it is the reply
 * itself that fills the window. */
static void check_for_full_window(Request *request)
{
    CvReply *reply = &request->reply;
    int64_t window = request->model->context_tokens;

    if (reply->stop == CV_STOP_LENGTH && window > 0 && reply->usage.input_tokens >= window / 2 &&
        llabs(window - cv_usage_tokens(&reply->usage)) <= window / 100)
        cv_failure_set(&reply->failure, CV_FAILURE_OVERFLOW,
                       "the reply was cut off at the end of the context window");
}

/* A provider's support staff ask for the request ID. */
static void add_request_id(CvTransfer *transfer, CvFailure *failure)
{
    static const char *const names[] = {"x-request-id",    "request-id",
                                        "apim-request-id", "x-amzn-requestid",
                                        "x-generation-id", "mistral-correlation-id"};
    const char *id = NULL;

    for (size_t i = 0; !id && i < G_N_ELEMENTS(names); i++)
        id = cv_transfer_header(transfer, names[i]);
    cv_failure_add_request_id(failure, id);
}

static void on_done(CvTransfer *transfer, const GError *error, void *user)
{
    Request *request = user;
    CvFailure *failure = &request->reply.failure;
    int status = cv_transfer_status(transfer);

    request->pending = NULL;
    cv_debug_log_end(g_steal_pointer(&request->logged), transfer, error);
    if (error && status == 0)
        explain_no_response(failure, transfer, error);
    if (status > 0)
        read_head(request, transfer);
    cv_decoder_end(request->decoder, status, error ? error->message : NULL);
    cv_reply_flush(&request->reply);
    tag_state(request);
    check_for_cut_prompt(request);
    if (request->has_tools)
        cv_ending_check_calls(&request->reply);
    check_for_unreported_cut(request);
    check_for_full_window(request);
    failure->is_unbilled |= status >= 300 && failure->cause != CV_CAUSE_BAD_REPLY;
    if (status >= 300)
        read_retry_headers(transfer, failure);
    cv_adaptation_learn(request->model, request->revision, &request->reply);
    add_request_id(transfer, failure);
    finish(request, status);
}

static void post(Request *request)
{
    static const CvHttpHandler handler = {on_body, on_done};
    const CvModelEndpoint *endpoint = &request->model->endpoint;
    CvHttpRequest outgoing = {.url = request->url,
                              .headers = (const char *const *)endpoint->headers->pdata,
                              .body = g_steal_pointer(&request->body)};

    request->logged = cv_debug_log_request(&outgoing, request->purpose, request->client->secrets);
    request->progress_ms = uv_now(request->client->loop);
    restart_watchdog(request);
    request->pending = cv_http_start(request->client->http, outgoing, &handler, request);
}

/* Ollama would drop part of an overlong prompt, and answer as if it had read it all. */
static void check_that_prompt_fits(Request *request)
{
    int64_t window = cv_window_probe_cut_at_tokens(request->model->window_probe);

    if (window > 0 && (int64_t)(request->prompt_bytes / MOST_BYTES_PER_TOKEN) > window)
        cv_failure_set(&request->reply.failure, CV_FAILURE_OVERFLOW,
                       "the prompt does not fit the window of %" PRId64
                       " tokens; raise OLLAMA_CONTEXT_LENGTH where the server runs",
                       window);
}

/* The wait fails only when cancelled, and `cancel` has set the failure by then. */
static void on_probed(const GError *error G_GNUC_UNUSED, void *user)
{
    Request *request = user;

    request->pending = NULL;
    request->reply.warning = cv_window_probe_take_warning(request->model->window_probe);
    if (request->has_tools && cv_window_probe_take_tool_refusal(request->model->window_probe))
        cv_failure_set(&request->reply.failure, CV_FAILURE_FINAL, CV_SERVER_DROPS_TOOLS);
    check_that_prompt_fits(request);
    if (request->reply.failure.kind == CV_FAILURE_NONE) {
        post(request);
        return;
    }
    request->reply.failure.is_unbilled = true;
    finish(request, 0);
}

static int64_t find_output_cap(const json_t *body)
{
    return cv_json_get_count(body, "max_output_tokens") + cv_json_get_count(body, "max_tokens") +
           cv_json_get_count(body, "max_completion_tokens");
}

CvOp *cv_request_start(const CvModelClient *client, const CvModel *model, const CvPrompt *prompt,
                       const CvRequestHandler *handler, void *user)
{
    if (model->script)
        return cv_scripted_request_start(client, model->script, prompt, handler, user);

    Request *request = g_new(Request, 1);
    g_autoptr(json_t) body = cv_adaptation_encode(model, prompt);

    *request = (Request){.op.cancel = cancel,
                         .client = client,
                         .model = model,
                         .revision = model->revision,
                         .url = g_strdup(model->endpoint.url),
                         .source = g_strdup(model->settings.source),
                         .purpose = g_strconcat(prompt->agent, " asks ", model->label, NULL),
                         .body = cv_json_dump(body),
                         .has_tools = prompt->tools && prompt->tools->len > 0,
                         .output_cap = find_output_cap(body),
                         .prompt_bytes = model->window_probe ? cv_prompt_bytes(prompt) : 0,
                         .watchdog = cv_timer_new(client->loop, on_silence, request),
                         .decoder = cv_decoder_new(model->codec, &request->reply),
                         .handler = handler,
                         .user = user};
    cv_reply_init(&request->reply, client->secrets, handler->on_delta, user);
    if (cv_window_probe_is_needed(model->window_probe, request->has_tools))
        request->pending = cv_window_probe_await(model->window_probe, client, on_probed, request);
    else
        post(request);
    return &request->op;
}
