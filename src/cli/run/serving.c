#include "cli/run/serving.h"

#include <stdio.h>
#include <string.h>

#include "base/environment.h"
#include "cli/commands.h"
#include "cli/printing.h"
#include "cli/run/session_process.h"
#include "git/unmerged.h"
#include "io/loopback.h"
#include "serve/mcp/http.h"
#include "serve/mcp/stdio.h"
#include "serve/mcp/tools.h"
#include "ui/print/progress.h"

#define TOKEN_VARIABLE "COVEY_MCP_TOKEN"
#define DEFAULT_ADDRESS "127.0.0.1:8081"

enum {
    /* At its end, covey waits this long for a host that does not read standard error. */
    FLUSH_GRACE_MS = 1000,
    MIN_TOKEN_CHARACTERS = 16,
    NEW_TOKEN_BYTES = 24,
};

typedef struct {
    GArray *agent_tools;
    char *token;
    int socket;

    CvSessionProcess process;
    CvMcpService *service;
    CvMcpStdio *stdio; /* Either this or `http` is set. */
    CvMcpHttp *http;
    CvConsole *console;
    CvListener *progress;
    CvFeed *feed;
    CvTimer *flush_deadline;
    CvSoon step;
    bool is_host_gone;
} Serving;

char *cv_serving_take_token(void)
{
    char *token = g_strdup(g_getenv(TOKEN_VARIABLE));

    cv_environment_withhold(TOKEN_VARIABLE);
    g_unsetenv(TOKEN_VARIABLE);
    return token ? g_strstrip(token) : NULL;
}

static char *make_token(GError **error)
{
    guchar bytes[NEW_TOKEN_BYTES];
    int status = uv_random(NULL, NULL, bytes, sizeof bytes, 0, NULL);

    if (status == 0)
        return g_strdelimit(g_base64_encode(bytes, sizeof bytes), "+/", '_');
    cv_fail(error, "cannot make a token: %s; set " TOKEN_VARIABLE, uv_strerror(status));
    return NULL;
}

static bool check_token(const char *token, GError **error)
{
    return (strlen(token) >= MIN_TOKEN_CHARACTERS &&
            g_regex_match_simple("^[!-~]+\\z", token, G_REGEX_RAW, 0)) ||
           cv_fail(error,
                   TOKEN_VARIABLE " must be at least %d ASCII characters with no space, as from "
                                  "'openssl rand -hex 16'",
                   MIN_TOKEN_CHARACTERS);
}

static bool listen_for_hosts(Serving *serving, const CvServeOptions *options, const char *token,
                             GError **error)
{
    g_autofree char *address = NULL;

    serving->token = token ? g_strdup(token) : make_token(error);
    if (!serving->token || !check_token(serving->token, error))
        return false;
    serving->socket =
        cv_loopback_listen(options->listen ? options->listen : DEFAULT_ADDRESS, &address, error);
    if (serving->socket < 0) {
        g_prefix_error(error, "--listen: ");
        return false;
    }
    if (!token)
        fprintf(stderr, "covey: " TOKEN_VARIABLE " is not set, so this run's token is %s\n",
                serving->token);
    fprintf(stderr, "covey: listening on http://%s" CV_MCP_HTTP_PATH "\n", address);
    return true;
}

static void end_run(void *user)
{
    uv_stop(((Serving *)user)->step.loop);
}

static void advance(void *user)
{
    Serving *serving = user;

    cv_feed_resume(serving->feed);
    if (!cv_session_is_finished(serving->process.session))
        return;
    if (cv_feed_is_current(serving->feed) &&
        cv_output_is_empty(cv_console_output(serving->console, CV_STDERR)))
        end_run(serving);
    else if (!cv_timer_is_running(serving->flush_deadline))
        cv_timer_start(serving->flush_deadline, FLUSH_GRACE_MS);
}

/* With nobody left to ask for the results, going on would only cost money. */
static void on_host_gone(void *user)
{
    Serving *serving = user;

    if (!serving->is_host_gone && !serving->process.signal_number &&
        !cv_session_is_finished(serving->process.session))
        cv_session_send(serving->process.session, (CvCommand){.type = CV_COMMAND_SUSPEND});
    serving->is_host_gone = true;
}

static void start(Serving *serving, uv_loop_t *loop, const CvSessionOptions *session)
{
    cv_soon_init(&serving->step, loop, advance, serving);
    serving->flush_deadline = cv_timer_new(loop, end_run, serving);
    serving->console = cv_console_new(loop, advance, serving);
    serving->progress = cv_progress_new(loop, serving->console, cv_worktrees_sift_unmerged);
    cv_session_process_start(&serving->process, session, &serving->step);
    cv_session_process_watch_signals(&serving->process);
    serving->feed = cv_session_subscribe(serving->process.session, serving->progress);
    cv_feed_watch(serving->feed, (CvCallback)cv_soon_schedule, &serving->step);
    serving->service = cv_mcp_service_new(cv_session_external_agent(serving->process.session),
                                          serving->agent_tools);
    if (serving->token)
        serving->http = cv_mcp_http_new(loop, serving->service, serving->socket, serving->token);
    else
        serving->stdio = cv_mcp_stdio_new(loop, serving->service, on_host_gone, serving);
}

static void release(Serving *serving, GError **error)
{
    g_clear_pointer(&serving->http, cv_mcp_http_free);
    g_clear_pointer(&serving->stdio, cv_mcp_stdio_free);
    cv_mcp_service_free(serving->service);
    cv_session_process_clear(&serving->process, error);
    cv_timer_free(serving->flush_deadline);
    cv_progress_free(serving->progress);
    cv_console_free(serving->console);
}

static int serve(Serving *serving, const CvSessionOptions *session)
{
    uv_loop_t *loop = cv_loop_new();
    g_autoptr(GError) error = NULL;

    start(serving, loop, session);
    uv_run(loop, UV_RUN_DEFAULT);
    release(serving, &error);
    cv_loop_free(loop);
    if (error)
        cv_print_error("%s", error->message);
    if (serving->process.signal_number)
        return CV_EXIT_SIGNAL_BASE + serving->process.signal_number;
    /* With no signal and the host still there, only a store failure can have ended the session. */
    return serving->is_host_gone && !error ? CV_EXIT_SUCCESS : CV_EXIT_FAILURE;
}

int cv_serving_run(const CvSessionOptions *session, const CvFlags *flags, const char *token,
                   const CvSetup *setup, GError **error)
{
    g_autoptr(GArray) agent_tools = cv_agent_tools_new(
        setup->team, flags->agent ? setup->root->config : NULL, flags->serve.tool_name, error);
    Serving serving = {.agent_tools = agent_tools};
    int exit_code = CV_EXIT_FAILURE;

    if (agent_tools &&
        (!flags->serve.http || listen_for_hosts(&serving, &flags->serve, token, error))) {
        cv_secrets_add(setup->secrets, serving.token);
        exit_code = serve(&serving, session);
    }
    g_free(serving.token);
    return exit_code;
}
