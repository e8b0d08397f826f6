#include "tools/mcp/server.h"

#include "base/error.h"
#include "mcp/protocol.h"
#include "tools/mcp/instance.h"

struct CvMcpServer {
    CvToolContext context;
    char *directory;
    const CvMcpSettings *settings;

    CvSoon step;
    CvMcpInstance *instance;
    CvTimer *backoff;
    GQueue waiters;
    bool is_wanted;
    bool is_given_up;
    int failures; /* in a row */
    char *problem;
    json_t *offer;  /* of an instance that has ended */
    CvSoon *closed; /* NULL until it is told to close */
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvMcpServer *server;
    CvSoon finish;
    GError *error;
    CvDoneFn done;
    void *user;
} Waiter;

static void finish_waiter(void *user)
{
    g_autofree Waiter *waiter = user;
    g_autoptr(GError) error = waiter->error;

    waiter->done(error, waiter->user);
}

static void cancel_waiter(CvOp *op)
{
    Waiter *waiter = (Waiter *)op;

    g_queue_remove(&waiter->server->waiters, waiter);
    g_clear_error(&waiter->error);
    waiter->error = cv_error_new_cancelled();
    cv_soon_schedule(&waiter->finish);
}

static void release_waiters(CvMcpServer *server)
{
    for (Waiter *waiter; (waiter = g_queue_pop_head(&server->waiters));) {
        if (server->problem)
            cv_fail(&waiter->error, "%s", server->problem);
        cv_soon_schedule(&waiter->finish);
    }
}

static void plan_restart(CvMcpServer *server, const GError *failure, bool had_started)
{
    bool was_clean = had_started && cv_mcp_error_is(failure, CV_MCP_ERROR_EXITED_CLEANLY);
    uint64_t delay_ms = 0;

    server->is_given_up = !cv_mcp_lifecycle_restarts(&server->settings->lifecycle,
                                                     ++server->failures, was_clean, &delay_ms);
    g_free(server->problem);
    server->problem = g_strconcat(
        failure->message,
        had_started && server->is_given_up ? "; its 'lifecycle' allows no restart" : "", NULL);
    if (!server->is_given_up)
        cv_timer_start(server->backoff, delay_ms);
}

static void retire_instance(CvMcpServer *server)
{
    CvMcpInstance *instance = g_steal_pointer(&server->instance);
    json_t *offer = cv_mcp_instance_offer(instance);

    plan_restart(server, cv_mcp_instance_failure(instance), offer != NULL);
    if (offer) {
        json_decref(server->offer);
        server->offer = json_incref(offer);
    } else {
        release_waiters(server);
    }
    server->is_wanted = server->waiters.length > 0;
    cv_mcp_instance_free(instance);
}

static void advance(void *user)
{
    CvMcpServer *server = user;

    if (server->instance && cv_mcp_instance_has_ended(server->instance))
        retire_instance(server);
    if (server->closed) {
        if (!server->instance)
            cv_soon_schedule(server->closed);
    } else if (server->is_given_up) {
        release_waiters(server);
    } else if (server->instance && cv_mcp_instance_is_settled(server->instance)) {
        g_clear_pointer(&server->problem, g_free);
        release_waiters(server);
    } else if (!server->instance && server->is_wanted && !cv_timer_is_running(server->backoff)) {
        server->instance = cv_mcp_instance_start(&server->context, server->settings, &server->step);
    }
}

CvMcpServer *cv_mcp_server_new(const CvToolContext *context, const char *directory,
                               const CvMcpSettings *settings)
{
    CvMcpServer *server = g_new(CvMcpServer, 1);

    *server = (CvMcpServer){.context = *context,
                            .directory = g_strdup(directory),
                            .settings = settings,
                            .backoff = cv_timer_new(context->loop, advance, server)};
    server->context.directory = server->directory;
    cv_soon_init(&server->step, context->loop, advance, server);
    return server;
}

void cv_mcp_server_demand(CvMcpServer *server)
{
    server->is_wanted = true;
    if (server->instance)
        cv_mcp_instance_refresh(server->instance);
    else
        cv_soon_schedule(&server->step);
}

CvOp *cv_mcp_server_wait(CvMcpServer *server, CvDoneFn done, void *user)
{
    Waiter *waiter = g_new(Waiter, 1);

    *waiter = (Waiter){.op.cancel = cancel_waiter, .server = server, .done = done, .user = user};
    cv_soon_init(&waiter->finish, server->context.loop, finish_waiter, waiter);
    g_queue_push_tail(&server->waiters, waiter);
    server->is_wanted = true;
    cv_soon_schedule(&server->step);
    return &waiter->op;
}

CvMcpConnection *cv_mcp_server_connection(const CvMcpServer *server)
{
    return server->instance ? cv_mcp_instance_connection(server->instance) : NULL;
}

bool cv_mcp_server_is_listing(const CvMcpServer *server)
{
    if (cv_mcp_server_connection(server))
        return !cv_mcp_instance_is_settled(server->instance);
    return server->failures == 0 && !cv_mcp_server_offer(server);
}

json_t *cv_mcp_server_offer(const CvMcpServer *server)
{
    json_t *current = server->instance ? cv_mcp_instance_offer(server->instance) : NULL;

    return current ? current : server->offer;
}

CvToolsetState cv_mcp_server_state(const CvMcpServer *server)
{
    if (cv_mcp_server_connection(server))
        return CV_TOOLSET_READY;
    if (server->is_given_up)
        return CV_TOOLSET_FAILED;
    if (server->failures > 0 || cv_mcp_server_offer(server))
        return CV_TOOLSET_RESTARTING;
    return server->is_wanted ? CV_TOOLSET_STARTING : CV_TOOLSET_IDLE;
}

const char *cv_mcp_server_problem(const CvMcpServer *server)
{
    return cv_mcp_server_connection(server) ? NULL : server->problem;
}

void cv_mcp_server_note_success(CvMcpServer *server)
{
    server->failures = 0;
}

void cv_mcp_server_close(CvMcpServer *server, CvSoon *wake)
{
    g_assert(server->waiters.length == 0);
    server->closed = wake;
    if (server->instance)
        cv_mcp_instance_stop(server->instance);
}

bool cv_mcp_server_is_closed(const CvMcpServer *server)
{
    return server->closed && !server->instance;
}

void cv_mcp_server_free(CvMcpServer *server)
{
    cv_soon_cancel(&server->step);
    cv_timer_free(server->backoff);
    json_decref(server->offer);
    g_free(server->problem);
    g_free(server->directory);
    g_free(server);
}
