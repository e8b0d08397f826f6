#include "cli/commands/doctor_servers.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/printing.h"
#include "cli/stop_signals.h"
#include "tools/mcp/pool.h"

enum {
    USUAL_MAX_TOOLS = 128
};

typedef struct Trial Trial;

/* This holds one agent's part of the trial. */
typedef struct {
    Trial *trial;
    const CvAgent *agent;
    CvOp *opening;
} Part;

struct Trial {
    CvToolContext context;
    Part *parts;
    size_t part_count;
    CvStopSignals signals;
    CvSoon step;
    CvSoon closed;
    int exit_code;
};

G_GNUC_PRINTF(2, 3)
static void print_line(const Trial *trial, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *masked = cv_secrets_mask(trial->context.secrets, text);
    g_autofree char *line = cv_text_one_line(masked, G_MAXINT);

    va_end(arguments);
    printf("  %s\n", line);
}

static void report_status(Trial *trial, const char *agent, const CvToolsetStatus *status)
{
    if (status->state == CV_TOOLSET_READY && status->is_required && status->tool_count == 0) {
        trial->exit_code = CV_EXIT_FAILURE;
        print_line(trial, "%s: %s is required, and gives no tools", agent, status->title);
        return;
    }
    if (status->state == CV_TOOLSET_READY) {
        print_line(trial, "%s: %s is ready, with %zu tool%s", agent, status->title,
                   status->tool_count, cv_plural(status->tool_count));
        return;
    }
    trial->exit_code = CV_EXIT_FAILURE;
    print_line(trial, "%s: %s failed: %s", agent, status->title,
               status->problem ? status->problem : "it stopped right after it started");
}

static void report(Trial *trial, const CvAgent *agent)
{
    g_autoptr(GArray) statuses = cv_toolbox_statuses(agent->toolbox, &trial->context);
    g_autoptr(GPtrArray) warnings = cv_toolbox_warnings(agent->toolbox, &trial->context);
    guint tool_count = cv_toolbox_specs(agent->toolbox)->len;

    for (guint i = 0; i < statuses->len; i++) {
        const CvToolsetStatus *status = &g_array_index(statuses, CvToolsetStatus, i);

        if (status->has_server)
            report_status(trial, agent->config->name, status);
    }
    for (guint i = 0; i < warnings->len; i++)
        print_line(trial, "%s: warning: %s", agent->config->name, (char *)warnings->pdata[i]);
    if (tool_count > USUAL_MAX_TOOLS)
        print_line(trial,
                   "%s: warning: it has %u tools, and OpenAI's Chat Completions takes %d; keep "
                   "fewer with a toolset's 'tools'",
                   agent->config->name, tool_count, USUAL_MAX_TOOLS);
}

static void advance(void *user)
{
    Trial *trial = user;

    for (size_t i = 0; i < trial->part_count; i++) {
        if (trial->parts[i].opening)
            return;
    }

    bool is_interrupted = trial->exit_code >= CV_EXIT_SIGNAL_BASE;

    for (size_t i = 0; i < trial->part_count && !is_interrupted; i++)
        report(trial, trial->parts[i].agent);
    cv_mcp_pool_close(trial->context.servers, &trial->closed);
}

/* The report asks each toolbox for its warnings, once all have opened. */
static void ignore_warning(const char *text G_GNUC_UNUSED, void *user G_GNUC_UNUSED)
{
}

static void on_open(const GError *error G_GNUC_UNUSED, void *user)
{
    Part *part = user;

    part->opening = NULL;
    cv_soon_schedule(&part->trial->step);
}

/* A signal does not end the process at once, so that the servers are closed as after any run. */
static void on_signal(int signal_number, void *user)
{
    Trial *trial = user;

    trial->exit_code = CV_EXIT_SIGNAL_BASE + signal_number;
    for (size_t i = 0; i < trial->part_count; i++) {
        CvOp *opening = trial->parts[i].opening;

        cv_op_cancel(opening);
    }
}

static void on_closed(void *user)
{
    Trial *trial = user;

    cv_stop_signals_unwatch(&trial->signals);
    cv_mcp_pool_free(trial->context.servers);
    cv_http_free(trial->context.http);
}

static void open_toolboxes(Trial *trial, const CvSetup *setup)
{
    static const CvOpenHandler handler = {ignore_warning, on_open};
    bool has_servers = false;

    for (size_t i = 0; i < trial->part_count; i++) {
        Part *part = &trial->parts[i];

        part->trial = trial;
        part->agent = cv_roster_find(setup->roster, cv_team_agent_at(setup->team, i)->name);
        part->opening = cv_toolbox_open(part->agent->toolbox, &trial->context, &handler, part);
        has_servers |= part->opening != NULL;
    }
    if (has_servers)
        puts("\nMCP servers");
    cv_print_flush();
}

int cv_doctor_try_servers(const CvSetup *setup)
{
    uv_loop_t *loop = cv_loop_new();
    g_autofree Part *parts = g_new0(Part, cv_team_agent_count(setup->team));
    Trial trial = {.context = {.loop = loop,
                               .directory = setup->directory,
                               .policy = setup->policy,
                               .secrets = setup->secrets,
                               .sandbox = &cv_no_sandbox,
                               .http = cv_http_new(loop),
                               .servers = cv_mcp_pool_new()},
                   .parts = parts,
                   .part_count = cv_team_agent_count(setup->team)};

    cv_soon_init(&trial.step, loop, advance, &trial);
    cv_soon_init(&trial.closed, loop, on_closed, &trial);
    cv_stop_signals_watch(&trial.signals, loop, on_signal, &trial);
    open_toolboxes(&trial, setup);
    cv_soon_schedule(&trial.step);
    uv_run(loop, UV_RUN_DEFAULT);
    cv_loop_free(loop);
    return trial.exit_code;
}
