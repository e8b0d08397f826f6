#include "tools/mcp/handshake.h"

#include "base/error.h"
#include "mcp/protocol.h"

enum {
    MAX_PROBES = 2,
    MAX_PAGES = 1000,
    NO_TIME_LIMIT = 0,
};

/* A series of requests, each sent when the one before it is done. */
typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvMcpConnection *connection;
    CvMcpResultFn done;
    void *user;
    CvOp *request;
    bool is_cancelled;
    json_t *result;
    json_t *cursors;      /* the set of cursors sent so far, or NULL */
    json_t *names;        /* the set of tool names seen so far, or NULL */
    bool is_cursor_empty; /* the last cursor sent was "" */
    int rounds;           /* probes or pages */
    bool may_be_modern;   /* no probe has been answered */
} Series;

static void cancel(CvOp *op)
{
    Series *series = (Series *)op;

    series->is_cancelled = true;
    series->request->cancel(series->request);
}

static Series *new_series(CvMcpConnection *connection, CvMcpResultFn done, void *user)
{
    Series *series = g_new(Series, 1);

    *series = (Series){.op.cancel = cancel, .connection = connection, .done = done, .user = user};
    return series;
}

static void send_next(Series *series, CvMcpClientRequest request, const CvMcpReplyHandler *handler)
{
    series->request = cv_mcp_connection_send(series->connection, &request, handler, series);
    /* The cancellation may have come too late to stop the previous request. */
    if (series->is_cancelled)
        cancel(&series->op);
}

static void finish(Series *series, const GError *error)
{
    series->done(error ? NULL : series->result, error, series->user);
    json_decref(series->result);
    json_decref(series->cursors);
    json_decref(series->names);
    g_free(series);
}

static void probe(Series *series, uint64_t timeout_ms);

static void on_initialized(const json_t *reply G_GNUC_UNUSED, const GError *error, void *user)
{
    finish(user, error);
}

static void accept_version(Series *series, json_t *result)
{
    static const CvMcpReplyHandler handler = {.done = on_initialized};
    const char *version = cv_json_get_text(result, "protocolVersion");
    g_autoptr(GError) error = NULL;

    if (!cv_mcp_is_legacy(version)) {
        cv_fail(&error, "it speaks a revision of MCP that covey does not know: %s",
                version ? version : "unnamed");
        finish(series, error);
        return;
    }
    series->result = json_incref(result);
    cv_mcp_connection_set_version(series->connection, version);
    send_next(series, (CvMcpClientRequest){"notifications/initialized", .is_notification = true},
              &handler);
}

static void on_initialize_reply(const json_t *reply, const GError *error, void *user)
{
    Series *series = user;

    /* A slow modern server misses the probe's deadline, and then refuses this handshake. */
    if (cv_mcp_error_is(error, CV_MCP_ERROR_REJECTED) && series->may_be_modern)
        probe(series, NO_TIME_LIMIT);
    else if (error)
        finish(series, error);
    else
        accept_version(series, json_object_get(reply, "result"));
}

static void initialize(Series *series)
{
    static const CvMcpReplyHandler handler = {.done = on_initialize_reply};
    g_autoptr(json_t) parameters = cv_mcp_initialize_parameters();

    cv_mcp_connection_set_version(series->connection, NULL);
    send_next(series, (CvMcpClientRequest){CV_MCP_INITIALIZE, .parameters = parameters}, &handler);
}

static void on_probe_reply(const json_t *reply, const GError *error, void *user)
{
    Series *series = user;
    CvMcpProbe verdict = cv_mcp_read_probe(reply);

    series->may_be_modern = cv_mcp_error_is(error, CV_MCP_ERROR_TIMEOUT);
    if (verdict == CV_MCP_PROBE_MODERN)
        series->result = json_incref(json_object_get(reply, "result"));
    if (verdict == CV_MCP_PROBE_AGAIN && series->rounds < MAX_PROBES)
        probe(series, NO_TIME_LIMIT);
    else if (verdict == CV_MCP_PROBE_LEGACY)
        initialize(series);
    else
        finish(series, error);
}

static void probe(Series *series, uint64_t timeout_ms)
{
    static const CvMcpReplyHandler handler = {.done = on_probe_reply};

    series->rounds++;
    cv_mcp_connection_set_version(series->connection, CV_MCP_MODERN_VERSION);
    send_next(series, (CvMcpClientRequest){"server/discover", .timeout_ms = timeout_ms}, &handler);
}

CvOp *cv_mcp_handshake_start(CvMcpConnection *connection, CvMcpHandshakeOptions options,
                             CvMcpResultFn done, void *user)
{
    Series *series = new_series(connection, done, user);

    series->may_be_modern = true;
    if (options.should_probe)
        probe(series, options.probe_timeout_ms);
    else
        initialize(series);
    return &series->op;
}

static void ask_for_page(Series *series, json_t *cursor);

/* Returns false if the page has tools, but none that is new. */
static bool add_tools(Series *series, const json_t *tools)
{
    size_t known = json_object_size(series->names);

    for (size_t i = 0; i < json_array_size(tools); i++) {
        const char *name = cv_json_get_text(json_array_get(tools, i), "name");

        if (name && !json_object_get(series->names, name)) {
            json_object_set_new(series->names, name, json_true());
            json_array_append(json_object_get(series->result, "tools"), json_array_get(tools, i));
        }
    }
    return json_array_size(tools) == 0 || json_object_size(series->names) > known;
}

/* The protocol lets a cursor be empty, but many servers end their list with an empty one. Asked for
 * that page, they start again or refuse. So a list also ends where it begins to repeat. */
static void on_page(const json_t *reply, const GError *error, void *user)
{
    Series *series = user;
    const json_t *page = json_object_get(reply, "result");
    json_t *cursor = json_object_get(page, "nextCursor");
    bool is_new = add_tools(series, json_object_get(page, "tools"));
    g_autoptr(GError) problem = NULL;

    json_object_set(series->result, "ttlMs", json_object_get(page, "ttlMs"));
    if (series->is_cursor_empty && cv_mcp_error_is(error, CV_MCP_ERROR_REJECTED)) {
        finish(series, NULL);
    } else if (error || !is_new || !json_is_string(cursor) ||
               json_object_get(series->cursors, json_string_value(cursor))) {
        finish(series, error);
    } else if (series->rounds < MAX_PAGES) {
        ask_for_page(series, cursor);
    } else {
        cv_fail(&problem, "its list of tools does not end after %d pages", MAX_PAGES);
        finish(series, problem);
    }
}

static void ask_for_page(Series *series, json_t *cursor)
{
    static const CvMcpReplyHandler handler = {.done = on_page};
    g_autoptr(json_t) parameters = json_pack("{sO*}", "cursor", cursor);

    json_object_set_new(series->cursors, json_string_value(cursor), json_true());
    series->is_cursor_empty = cursor && json_string_length(cursor) == 0;
    series->rounds++;
    send_next(series, (CvMcpClientRequest){"tools/list", .parameters = parameters}, &handler);
}

CvOp *cv_mcp_listing_start(CvMcpConnection *connection, CvMcpResultFn done, void *user)
{
    Series *series = new_series(connection, done, user);

    series->result = json_pack("{s[]}", "tools");
    series->cursors = json_object();
    series->names = json_object();
    ask_for_page(series, NULL);
    return &series->op;
}
