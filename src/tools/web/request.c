#include "tools/web/request.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"

enum {
    MAX_REDIRECTS = 10,
    MAX_BODY_MIB = 2,
    MAX_BODY_BYTES = MAX_BODY_MIB * 1024 * 1024,
    CHARSET_DECLARATION_BYTES = 1024,
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    const CvToolContext *context;
    CvWebRequest request;
    CvUrl *url;
    char *first_origin; /* NULL once a redirect has left it */
    int redirects;
    CvOp *transfer;
    CvTimer *deadline;
    CvSoon finish;

    int status;
    char *content_type;
    GString *body;
    bool is_cut;
    GError *error; /* only the first error is kept */
    CvWebDoneFn done;
    void *user;
} Exchange;

static void go_to(Exchange *exchange, const char *location);

/* Returns the owned name that the header, or the top of a page, declares; or NULL. */
static char *declared_charset(const Exchange *exchange)
{
    g_autoptr(GRegex) declaration = g_regex_new("(?:\\A[^\\n]*|<meta[^>]*)charset=[\"']?([\\w-]+)",
                                                G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    int page_bytes = strstr(exchange->content_type, "html") ? CHARSET_DECLARATION_BYTES : 0;
    g_autofree char *top =
        g_strdup_printf("%s\n%.*s", exchange->content_type, page_bytes, exchange->body->str);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(declaration, top, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Returns the owned UTF-8 form of the body, or NULL if it is not text. */
static char *decode(const Exchange *exchange)
{
    GString *body = exchange->body;
    g_autofree char *charset = declared_charset(exchange);
    g_autofree char *converted = NULL;
    gsize bytes_read = 0; /* lets a body end in half a character */
    gsize length = 0;

    cv_file_drop_byte_order_mark(body);
    if (charset)
        converted =
            g_convert(body->str, (gssize)body->len, "UTF-8", charset, &bytes_read, &length, NULL);
    if (converted)
        return strlen(converted) == length ? g_steal_pointer(&converted) : NULL;
    return strlen(body->str) == body->len ? g_utf8_make_valid(body->str, -1) : NULL;
}

static void finish(void *user)
{
    g_autofree Exchange *exchange = user;
    g_autofree char *text = exchange->error ? NULL : decode(exchange);

    cv_timer_free(exchange->deadline);
    if (exchange->error)
        exchange->done(NULL, exchange->error, exchange->user);
    else
        exchange->done(&(CvWebResponse){exchange->url->text, exchange->status,
                                        exchange->content_type, text, exchange->is_cut},
                       NULL, exchange->user);
    g_clear_pointer(&exchange->url, cv_url_free);
    g_clear_error(&exchange->error);
    g_free(exchange->first_origin);
    g_free(exchange->content_type);
    g_string_free(exchange->body, TRUE);
}

/* Takes `error`. */
static void abandon(Exchange *exchange, GError *error)
{
    if (exchange->error)
        g_error_free(error);
    else
        exchange->error = error;
    cv_op_cancel(exchange->transfer);
}

static void cancel(CvOp *op)
{
    abandon((Exchange *)op, cv_error_new_cancelled());
}

static void on_deadline(void *exchange)
{
    abandon(exchange, g_error_new_literal(CV_ERROR, CV_ERROR_FAILED, "the request timed out"));
}

static void on_body(const char *bytes, size_t length, void *user)
{
    Exchange *exchange = user;
    size_t room = MAX_BODY_BYTES - exchange->body->len;

    g_string_append_len(exchange->body, bytes, (gssize)MIN(length, room));
    if (length > room) {
        exchange->is_cut = true;
        exchange->transfer->cancel(exchange->transfer);
    }
}

static bool is_redirect(int status)
{
    return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

static void follow(Exchange *exchange, const char *location)
{
    bool keeps_method = exchange->status == 307 || exchange->status == 308;

    if (!keeps_method) {
        exchange->request.method = NULL;
        exchange->request.json = NULL;
    }
    exchange->redirects++;
    exchange->is_cut = false;
    g_string_truncate(exchange->body, 0);
    go_to(exchange, location);
}

static void on_transfer_done(CvTransfer *transfer, const GError *error, void *user)
{
    Exchange *exchange = user;
    const char *content_type = cv_transfer_header(transfer, "Content-Type");

    exchange->transfer = NULL;
    exchange->status = cv_transfer_status(transfer);
    g_free(exchange->content_type);
    exchange->content_type = g_ascii_strdown(content_type ? content_type : "", -1);
    if (error && !exchange->is_cut)
        abandon(exchange, g_error_copy(error));

    const char *location = cv_transfer_header(transfer, "Location");

    if (!exchange->error && location && is_redirect(exchange->status))
        follow(exchange, location);
    else
        cv_soon_schedule(&exchange->finish);
}

static void add_unless_set(GPtrArray *lines, const char *name, const char *value)
{
    for (guint i = 0; i < lines->len; i++) {
        if (g_ascii_strncasecmp(lines->pdata[i], name, strlen(name)) == 0)
            return;
    }
    g_ptr_array_add(lines, g_strconcat(name, " ", value, NULL));
}

static void send_request(Exchange *exchange)
{
    static const CvHttpHandler handler = {on_body, on_transfer_done};
    const CvWebRequest *request = &exchange->request;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; exchange->first_origin && i < request->headers->len; i++)
        g_ptr_array_add(lines, g_strdup(request->headers->pdata[i]));
    add_unless_set(lines, "Accept:", request->accept ? request->accept : "*/*");
    if (request->json)
        add_unless_set(lines, "Content-Type:", "application/json");
    g_ptr_array_add(lines, NULL);

    CvHttpRequest outgoing = {
        .url = exchange->url->text,
        .headers = (const char *const *)lines->pdata,
        .body = g_strdup(request->json),
        .method = request->method,
        .is_public_only =
            !cv_node_boolean(cv_node_get(request->options, "allow_private_ips"), false),
        .accepts_compression = true,
        .has_side_effects = request->method && strcmp(request->method, "GET") != 0,
    };

    exchange->transfer = cv_http_start(exchange->context->http, outgoing, &handler, exchange);
}

static bool move_to(Exchange *exchange, const char *location, GError **error)
{
    if (exchange->redirects > MAX_REDIRECTS)
        return cv_fail(error, "stopped after %d redirects", MAX_REDIRECTS);

    g_autoptr(CvUrl) previous = exchange->url;

    exchange->url = cv_url_parse(location, previous ? previous->text : NULL, error);
    if (!exchange->url)
        return false;
    if (!previous)
        exchange->first_origin = g_strdup(exchange->url->origin);
    else if (g_strcmp0(exchange->first_origin, exchange->url->origin) != 0)
        g_clear_pointer(&exchange->first_origin, g_free);
    return !exchange->request.admits ||
           exchange->request.admits(exchange->url, exchange->request.guard, error);
}

static void go_to(Exchange *exchange, const char *location)
{
    if (move_to(exchange, location, &exchange->error)) {
        send_request(exchange);
        return;
    }
    if (exchange->redirects > 0)
        g_prefix_error(&exchange->error, "redirect refused: ");
    cv_soon_schedule(&exchange->finish);
}

CvOp *cv_web_start(const CvToolContext *context, const CvWebRequest *request, CvWebDoneFn done,
                   void *user)
{
    Exchange *exchange = g_new(Exchange, 1);
    uint64_t now_ms = uv_now(context->loop);

    *exchange = (Exchange){.op.cancel = cancel,
                           .context = context,
                           .request = *request,
                           .deadline = cv_timer_new(context->loop, on_deadline, exchange),
                           .body = g_string_new(NULL),
                           .done = done,
                           .user = user};
    cv_soon_init(&exchange->finish, context->loop, finish, exchange);
    cv_timer_start(exchange->deadline, MAX(request->deadline_ms, now_ms) - now_ms);
    go_to(exchange, request->url);
    return &exchange->op;
}

void cv_web_append_cut_note(GString *result)
{
    g_string_append_printf(result, "\n[The response was cut at %d MiB.]", MAX_BODY_MIB);
}
