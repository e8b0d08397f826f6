/* covey worker */
#include "remote/worker/worker.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/setup/capacity.h"
#include "cli/setup/debug_flags.h"
#include "cli/setup/setup.h"
#include "cli/setup/trust.h"
#include "cli/stop_signals.h"
#include "remote/protocol.h"
#include "remote/queue.h"
#include "serve/mcp/tool_socket.h"

enum {
    LINE_CHARACTERS = 2000
};

static const char introduction[] =
    "Usage: covey worker --queue URL [FLAG]... [FILE]\n"
    "\n"
    "Run the background tasks of sessions that have the same team and the same --queue,\n"
    "with this machine's keys and files. With no FILE: covey.yaml, else docker-agent.yaml,\n"
    "else the built-in team.\n";

static const char closing[] =
    "A task has its session's rules, which those here can only narrow.\n"
    "SIGTERM lets the tasks under way finish. Ctrl+C, or a second signal, hands them back.\n"
    "\n"
    "Example: covey worker --queue nats://127.0.0.1:4333 team.yaml\n";

typedef struct {
    CvWorker *worker;
    CvStopSignals signals;
    bool is_draining;
    int exit_code;
} Service;

static void print_line(const char *text)
{
    g_autofree char *line = cv_text_one_line(text, LINE_CHARACTERS);

    fprintf(stderr, "covey: %s\n", line);
}

static void on_closed(void *user)
{
    Service *service = user;

    cv_stop_signals_unwatch(&service->signals);
}

static void on_signal(int signal_number, void *user)
{
    Service *service = user;

    if (signal_number != SIGINT && !service->is_draining) {
        service->is_draining = true;
        cv_worker_drain(service->worker);
        return;
    }
    service->exit_code = CV_EXIT_SIGNAL_BASE + signal_number;
    cv_stop_signals_unwatch(&service->signals);
    cv_worker_leave(service->worker);
}

/* Returns an owned array of names that the team owns. */
static GPtrArray *choose_agents(const CvTeam *team, char *const *wanted, CvDiagnostics *diagnostics)
{
    GPtrArray *names = g_ptr_array_new();

    for (size_t i = 0; !wanted && i < cv_team_agent_count(team); i++)
        g_ptr_array_add(names, (char *)cv_team_agent_at(team, i)->name);
    for (; wanted && *wanted; wanted++) {
        const CvAgentConfig *agent = cv_team_root(team, *wanted, diagnostics);

        if (agent && !g_ptr_array_find(names, agent->name, NULL))
            g_ptr_array_add(names, (char *)agent->name);
    }
    return names;
}

/* Prints the diagnostics. Returns the owned array of the agents to run, or NULL if they cannot run.
 * Sets `error` only if the file is not trusted. */
static GPtrArray *set_up(CvSetup *setup, const CvFlags *flags, CvQueueAddress *address,
                         GError **error)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();
    g_autoptr(GPtrArray) agents = NULL;
    const char *path = flags->operands[0] ? flags->operands[0] : cv_team_source_find();

    cv_setup_read_env_files(flags->env_files, diagnostics);
    cv_queue_address_take_environment(address);
    cv_setup_load(setup, path, flags, diagnostics);
    if (cv_diagnostics_error_count(diagnostics) == 0 && path && !flags->operands[0] &&
        !cv_trust_require(path, isatty(STDIN_FILENO) && isatty(STDOUT_FILENO), error))
        return NULL;
    if (cv_diagnostics_error_count(diagnostics) == 0)
        agents = choose_agents(setup->team, flags->agents, diagnostics);
    if (cv_diagnostics_error_count(diagnostics) == 0)
        cv_setup_prepare_some(setup, agents, diagnostics);

    g_autofree char *report = cv_diagnostics_format(diagnostics);

    fputs(report, stderr);
    return cv_diagnostics_error_count(diagnostics) == 0 ? g_steal_pointer(&agents) : NULL;
}

static int serve(CvBus *bus, const CvSetup *setup, const GPtrArray *agents, const CvFlags *flags)
{
    uv_loop_t *loop = cv_loop_new();
    Service service = {0};
    /* With neither flag, the session decides what is allowed, and the worker only denies. */
    bool is_ceiling =
        (flags->safety || flags->allow) && cv_policy_safety(setup->policy) != CV_SAFETY_AUTONOMOUS;
    CvWorkerOptions options = {.bus = bus,
                               .name = flags->worker_name,
                               .team = setup->team,
                               .roster = setup->roster,
                               .agents = agents,
                               .rules = {setup->policy, is_ceiling, setup->directory},
                               .secrets = setup->secrets,
                               .tool_socket_type = &cv_mcp_tool_socket_type,
                               .limits = cv_capacity_fit(flags->limits),
                               .log = print_line,
                               .on_closed = on_closed,
                               .user = &service};

    service.worker = cv_worker_new(loop, &options);
    cv_stop_signals_watch(&service.signals, loop, on_signal, &service);
    uv_run(loop, UV_RUN_DEFAULT);
    if (cv_worker_was_refused(service.worker))
        service.exit_code = CV_EXIT_FAILURE;
    cv_worker_free(service.worker);
    cv_loop_free(loop);
    return service.exit_code;
}

static int work(const CvFlags *flags, CvQueueAddress *address, GError **error)
{
    g_auto(CvSetup) setup = {0};
    g_autoptr(GPtrArray) agents = set_up(&setup, flags, address, error);
    g_autoptr(CvBus) bus = agents ? cv_queue_connect(address, CV_SURVEY_SUBJECT, error) : NULL;

    if (!bus)
        return CV_EXIT_FAILURE;
    cv_queue_address_add_secrets(address, setup.secrets);
    return serve(bus, &setup, agents, flags);
}

static void choose_name(CvFlags *flags)
{
    g_autofree char *given = flags->worker_name;
    g_autofree char *usual = g_strdup_printf("%s:%d", g_get_host_name(), (int)getpid());

    flags->worker_name =
        cv_text_one_line(cv_text_is_blank(given) ? usual : given, CV_WORKER_NAME_CHARACTERS);
}

static int worker_command(char **arguments, GError **error)
{
    g_auto(CvFlags) flags = {0};

    if (!cv_flags_parse(&flags, &cv_subcommand_worker, arguments, error))
        return CV_EXIT_SUCCESS;
    if (!flags.queue)
        cv_fail(error, "give the queue to take tasks from: --queue nats://HOST:PORT");
    else if (g_strv_length(flags.operands) > 1)
        cv_fail(error, "give one team file and no message; the tasks come from the queue");

    g_autoptr(CvQueueAddress) address = *error ? NULL : cv_queue_address_parse(flags.queue, error);

    choose_name(&flags);
    return address && cv_debug_flags_apply(&flags, error) ? work(&flags, address, error)
                                                          : CV_EXIT_FAILURE;
}

const CvSubcommand cv_subcommand_worker = {
    .name = "worker",
    .bit = CV_IN_WORKER,
    .run = worker_command,
    .summary = "Run the background tasks of sessions on other machines",
    .introduction = introduction,
    .closing = closing,
    .takes_file = true};
