#include "tools/mcp/instance.h"

#include "base/duration.h"
#include "base/error.h"
#include "mcp/headers.h"
#include "mcp/protocol.h"
#include "tools/mcp/catalog.h"
#include "tools/mcp/gateway.h"
#include "tools/mcp/handshake.h"

enum {
    /* Some legacy servers never answer a method that they do not know. */
    STDIO_PROBE_MS = 2000,
    HTTP_PROBE_MS = 10 * 1000,
    /* This is short, as tasks wait for the new list, and the old one will do for a busy server. */
    RELIST_MS = 10 * 1000,
    RELIST_PAUSE_MS = 2 * 60 * 1000,
};

/* In each state that ends in -ING, the instance waits for `operation`. */
typedef enum {
    INSTANCE_LOCATING,
    INSTANCE_HANDSHAKING,
    INSTANCE_LISTING,
    INSTANCE_READY,
    INSTANCE_RELISTING,
    INSTANCE_ENDED,
} InstanceState;

struct CvMcpInstance {
    const CvToolContext *context;
    const CvMcpSettings *settings;
    CvSoon *wake;
    CvMcpGateway gateway;
    CvMcpTarget target; /* borrows from the settings or the gateway */

    InstanceState state;
    CvSoon step;
    CvOp *operation;
    CvTimer *deadline;
    CvMcpConnection *connection;
    GError *failure;
    GError *first_failure; /* set during a second try with an older protocol */
    char *catalog_problem; /* why the gateway was started without the catalog, or NULL */
    bool is_stopped;

    json_t *handshake;
    json_t *offer;
    bool is_expired;      /* the server has forgotten the session */
    bool is_stale;        /* the list of tools may have changed */
    bool has_list_failed; /* the last request for the list failed */
    uint64_t fresh_until_ms;
};

/* `error` is NULL if the step succeeded. Only the first failure is kept. */
static void note_outcome(CvMcpInstance *instance, const GError *error)
{
    if (error && !instance->failure)
        instance->failure = g_error_copy(error);
    cv_soon_schedule(&instance->step);
}

static void on_tools_changed(void *user)
{
    ((CvMcpInstance *)user)->is_stale = true;
}

static void on_expired(void *user)
{
    CvMcpInstance *instance = user;

    instance->is_expired = true;
    cv_soon_schedule(&instance->step);
}

static void on_lost(const GError *reason, void *user)
{
    note_outcome(user, reason);
}

static void on_closed(void *user)
{
    CvMcpInstance *instance = user;

    instance->connection = NULL;
    cv_soon_schedule(&instance->step);
}

static void start_clock(const CvMcpInstance *instance)
{
    cv_timer_start(instance->deadline, instance->settings->lifecycle.startup_timeout_ms);
}

static void on_deadline(void *user)
{
    CvMcpInstance *instance = user;
    g_autofree char *limit = cv_duration_format(instance->settings->lifecycle.startup_timeout_ms);
    g_autoptr(GError) error =
        g_error_new(CV_MCP_ERROR, CV_MCP_ERROR_TIMEOUT,
                    "it was not ready within %s (lifecycle.startup_timeout)", limit);
    g_autoptr(GError) explained =
        instance->connection ? cv_mcp_connection_explain(instance->connection, error) : NULL;

    if (instance->state != INSTANCE_RELISTING)
        note_outcome(instance, explained ? explained : error);
    else
        cv_op_cancel(instance->operation);
}

static void on_catalog(const json_t *registry, const GError *error, void *user)
{
    CvMcpInstance *instance = user;
    g_autoptr(GError) problem = NULL;

    instance->operation = NULL;
    if (!instance->failure &&
        cv_mcp_gateway_init(&instance->gateway, instance->settings, registry, &problem))
        instance->catalog_problem = error ? g_strdup(error->message) : NULL;
    instance->target = instance->gateway.target;
    note_outcome(instance, problem);
}

static void on_handshake_done(const json_t *result, const GError *error, void *user)
{
    CvMcpInstance *instance = user;

    instance->operation = NULL;
    json_decref(instance->handshake);
    instance->handshake = json_incref((json_t *)result);
    note_outcome(instance, error);
}

static void start_handshake(CvMcpInstance *instance, bool should_probe)
{
    CvMcpHandshakeOptions options = {
        .should_probe = should_probe,
        .probe_timeout_ms = instance->target.kind == CV_MCP_STDIO ? STDIO_PROBE_MS : HTTP_PROBE_MS};

    instance->state = INSTANCE_HANDSHAKING;
    instance->is_expired = false;
    instance->operation =
        cv_mcp_handshake_start(instance->connection, options, on_handshake_done, instance);
}

static void open_connection(CvMcpInstance *instance)
{
    static const CvMcpConnectionHandler handler = {on_tools_changed, on_expired, on_lost,
                                                   on_closed};
    bool may_be_modern = instance->target.kind != CV_MCP_SSE && !instance->first_failure;

    instance->connection =
        cv_mcp_connection_open(instance->context, &instance->target, &handler, instance);
    start_handshake(instance, may_be_modern);
}

static json_t *make_offer(const CvMcpInstance *instance, const json_t *listed)
{
    bool marks_matter = cv_mcp_connection_mirrors_arguments(instance->connection);
    json_t *offer = json_pack("{s[] s[] sO*}", "tools", "unusable", "instructions",
                              json_object_get(instance->handshake, "instructions"));

    for (size_t i = 0; i < json_array_size(listed); i++) {
        json_t *tool = json_array_get(listed, i);

        if (marks_matter && !cv_mcp_header_marks_are_valid(json_object_get(tool, "inputSchema")))
            json_array_append(json_object_get(offer, "unusable"), json_object_get(tool, "name"));
        else
            json_array_append(json_object_get(offer, "tools"), tool);
    }
    return offer;
}

static const json_t *tool_capability(const CvMcpInstance *instance)
{
    return json_object_get(json_object_get(instance->handshake, "capabilities"), "tools");
}

static bool announces_changes(const CvMcpInstance *instance)
{
    return json_is_true(json_object_get(tool_capability(instance), "listChanged"));
}

static void take_list(CvMcpInstance *instance, const json_t *result)
{
    int64_t lifetime_ms = cv_json_get_integer(result, "ttlMs", -1);

    instance->has_list_failed = false;
    instance->fresh_until_ms = UINT64_MAX;
    if (lifetime_ms >= 0 && !announces_changes(instance))
        instance->fresh_until_ms = uv_now(instance->step.loop) + (uint64_t)lifetime_ms;
    json_decref(instance->offer);
    instance->offer = make_offer(instance, json_object_get(result, "tools"));
}

/* The next request tries again. Further tries are spaced out, as each may hold tasks up. */
static void plan_relist(CvMcpInstance *instance)
{
    uint64_t pause_ms = instance->has_list_failed ? RELIST_PAUSE_MS : 0;

    instance->has_list_failed = true;
    instance->fresh_until_ms = uv_now(instance->step.loop) + pause_ms;
}

/* Docker's gateway starts even if its server does not, and says why only in its log. */
static GError *explain_empty_gateway(const CvMcpInstance *instance)
{
    g_autofree char *cause = cv_mcp_connection_find_logged(
        instance->connection, "(Can't start|Can't list tools|MCP server not found).*");
    g_autoptr(GError) error = NULL;

    cv_fail(&error, "Docker's gateway offers no tools%s%s", cause ? ": " : "", cause ? cause : "");
    return cause ? g_steal_pointer(&error) : cv_mcp_connection_explain(instance->connection, error);
}

static void on_listed(const json_t *result, const GError *error, void *user)
{
    CvMcpInstance *instance = user;
    bool has_no_tools = cv_mcp_error_is(error, CV_MCP_ERROR_REJECTED) && !tool_capability(instance);
    bool is_empty =
        (result || has_no_tools) && json_array_size(json_object_get(result, "tools")) == 0;

    instance->operation = NULL;
    if (is_empty && instance->gateway.secrets && instance->state == INSTANCE_LISTING) {
        g_autoptr(GError) failure = explain_empty_gateway(instance);

        note_outcome(instance, failure);
        return;
    }
    if (result || has_no_tools)
        take_list(instance, result);
    else
        plan_relist(instance);

    bool can_do_without = instance->state == INSTANCE_RELISTING || has_no_tools;

    note_outcome(instance, can_do_without ? NULL : error);
}

static void list_tools(CvMcpInstance *instance, InstanceState state)
{
    instance->state = state;
    instance->is_stale = false;
    if (announces_changes(instance))
        cv_mcp_connection_subscribe(instance->connection);
    instance->operation = cv_mcp_listing_start(instance->connection, on_listed, instance);
}

/* Some legacy servers crash on the probe, and some have only the older HTTP transport. */
static bool deserves_second_try(const CvMcpInstance *instance)
{
    const GError *failure = instance->failure;

    if (instance->is_stopped || instance->first_failure || instance->offer ||
        instance->state != INSTANCE_HANDSHAKING)
        return false;
    return cv_mcp_error_is(failure, CV_MCP_ERROR_EXITED) ||
           cv_mcp_error_is(failure, CV_MCP_ERROR_EXITED_CLEANLY) ||
           (cv_mcp_error_is(failure, CV_MCP_ERROR_NO_ENDPOINT) &&
            instance->target.kind == CV_MCP_STREAMABLE);
}

static void try_again(CvMcpInstance *instance)
{
    instance->first_failure = g_steal_pointer(&instance->failure);
    if (instance->target.kind == CV_MCP_STREAMABLE)
        instance->target.kind = CV_MCP_SSE;
    start_clock(instance);
    open_connection(instance);
}

static void end(CvMcpInstance *instance)
{
    /* If neither HTTP transport works, the error from streamable HTTP is the likelier cause. */
    if (!instance->offer && instance->first_failure && instance->target.kind == CV_MCP_SSE) {
        g_error_free(instance->failure);
        instance->failure = g_steal_pointer(&instance->first_failure);
    }
    if (!instance->offer && instance->catalog_problem)
        g_prefix_error(&instance->failure,
                       "it got no secrets, as Docker's catalog cannot be read (%s), and ",
                       instance->catalog_problem);
    instance->state = INSTANCE_ENDED;
    cv_timer_stop(instance->deadline);
    cv_mcp_gateway_clear(&instance->gateway);
}

static void shut_down(CvMcpInstance *instance)
{
    if (instance->operation)
        instance->operation->cancel(instance->operation);
    else if (instance->connection)
        cv_mcp_connection_close(instance->connection);
    else if (deserves_second_try(instance))
        try_again(instance);
    else if (instance->state != INSTANCE_ENDED)
        end(instance);
}

static void become_ready(CvMcpInstance *instance)
{
    instance->state = INSTANCE_READY;
    cv_timer_stop(instance->deadline);
    if (instance->is_expired) {
        start_clock(instance);
        start_handshake(instance, false); /* no probe: only legacy servers have sessions */
    }
}

static void go_on(CvMcpInstance *instance)
{
    switch (instance->state) {
    case INSTANCE_LOCATING:
        open_connection(instance);
        break;
    case INSTANCE_HANDSHAKING:
        list_tools(instance, INSTANCE_LISTING);
        break;
    case INSTANCE_LISTING:
    case INSTANCE_READY:
    case INSTANCE_RELISTING:
        become_ready(instance);
        break;
    case INSTANCE_ENDED:
        break;
    }
}

static void advance(void *user)
{
    CvMcpInstance *instance = user;

    if (instance->failure)
        shut_down(instance);
    else if (!instance->operation)
        go_on(instance);
    cv_soon_schedule(instance->wake);
}

CvMcpInstance *cv_mcp_instance_start(const CvToolContext *context, const CvMcpSettings *settings,
                                     CvSoon *wake)
{
    CvMcpInstance *instance = g_new(CvMcpInstance, 1);

    *instance = (CvMcpInstance){.context = context,
                                .settings = settings,
                                .wake = wake,
                                .target = settings->target,
                                .deadline = cv_timer_new(context->loop, on_deadline, instance)};
    cv_soon_init(&instance->step, context->loop, advance, instance);
    start_clock(instance);
    if (settings->docker_name)
        instance->operation = cv_mcp_catalog_fetch(context, on_catalog, instance);
    else
        cv_soon_schedule(&instance->step);
    return instance;
}

CvMcpConnection *cv_mcp_instance_connection(const CvMcpInstance *instance)
{
    bool is_up = instance->state == INSTANCE_READY || instance->state == INSTANCE_RELISTING;

    return is_up && !instance->failure && !instance->is_expired ? instance->connection : NULL;
}

json_t *cv_mcp_instance_offer(const CvMcpInstance *instance)
{
    return instance->offer;
}

bool cv_mcp_instance_is_settled(const CvMcpInstance *instance)
{
    return instance->state == INSTANCE_READY && cv_mcp_instance_connection(instance);
}

void cv_mcp_instance_refresh(CvMcpInstance *instance)
{
    bool is_old = uv_now(instance->step.loop) >= instance->fresh_until_ms;

    if (!cv_mcp_instance_is_settled(instance) || !(instance->is_stale || is_old))
        return;
    cv_timer_start(instance->deadline, RELIST_MS);
    list_tools(instance, INSTANCE_RELISTING);
}

const GError *cv_mcp_instance_failure(const CvMcpInstance *instance)
{
    return instance->failure;
}

void cv_mcp_instance_stop(CvMcpInstance *instance)
{
    g_autoptr(GError) error = cv_error_new_cancelled();

    if (instance->is_stopped)
        return;
    instance->is_stopped = true;
    note_outcome(instance, error);
}

bool cv_mcp_instance_has_ended(const CvMcpInstance *instance)
{
    return instance->state == INSTANCE_ENDED;
}

void cv_mcp_instance_free(CvMcpInstance *instance)
{
    cv_soon_cancel(&instance->step);
    cv_timer_free(instance->deadline);
    g_clear_error(&instance->failure);
    g_clear_error(&instance->first_failure);
    g_free(instance->catalog_problem);
    json_decref(instance->handshake);
    json_decref(instance->offer);
    g_free(instance);
}
