#include "cli/run/run_setup.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/printing.h"
#include "cli/setup/capacity.h"
#include "cli/setup/trust.h"
#include "serve/mcp/tool_socket.h"
#include "view/event_json.h"

enum {
    DEFAULT_LEASE_MS = 10 * 1000
};

CvPrintMode cv_run_print_mode(const CvFlags *flags)
{
    if (flags->last)
        return flags->json ? CV_PRINT_LAST_JSON : CV_PRINT_LAST;
    return flags->json ? CV_PRINT_EVENTS : CV_PRINT_MESSAGES;
}

void cv_run_print_problem(const CvFlags *flags, bool is_error, const char *message)
{
    g_autoptr(GString) line = g_string_new(NULL);

    if (cv_run_print_mode(flags) != CV_PRINT_EVENTS)
        return;
    cv_startup_problem_append_json(line, is_error, message);
    fputs(line->str, stdout);
    cv_print_flush();
}

bool cv_run_wants_ui(const CvFlags *flags)
{
    return isatty(STDOUT_FILENO) && !flags->exec && !flags->json && !flags->last && !flags->each &&
           !flags->detach;
}

/* The user must be able to see which team a command with no FILE ran. */
static void print_choice_of_team(const CvRunOptions *options)
{
    const char *team = options->path ? options->path : "the built-in team";
    g_autofree char *name = cv_text_one_line(team, G_MAXINT);

    if (options->messages == options->flags.operands)
        fprintf(stderr, "covey: running %s\n", name);
}

CvSessionOptions cv_run_session_options(const CvSetup *setup, const CvRunOptions *options,
                                        const CvOpenSession *opened)
{
    return (CvSessionOptions){.roster = setup->roster,
                              .root = setup->root,
                              .policy = setup->policy,
                              .budget = setup->limits,
                              .is_served = opened->is_served,
                              .stored = opened->stored,
                              .opening = opened->details,
                              .retries_failed = options->flags.retry_failed,
                              .secrets = setup->secrets,
                              .directory = setup->directory,
                              .tool_socket_type = &cv_mcp_tool_socket_type,
                              .dispatch = cv_dispatcher_handle(setup->dispatcher),
                              .limits = cv_capacity_fit(options->flags.limits)};
}

bool cv_run_setup_begin(CvRunOptions *options, CvOpenSession *opened, CvDiagnostics *diagnostics,
                        GError **error)
{
    if (!cv_open_session_recall(opened, options, error))
        return false;
    print_choice_of_team(options);
    cv_setup_read_env_files(options->flags.env_files, diagnostics);
    if (options->address)
        cv_queue_address_take_environment(options->address);
    return true;
}

static bool join_queue(CvSetup *setup, const CvRunOptions *options, GError **error)
{
    uint64_t lease_ms = options->flags.lease_ms;

    if (!options->address)
        return lease_ms == 0 || cv_fail(error, "--lease needs --queue");
    cv_queue_address_add_secrets(options->address, setup->secrets);
    setup->dispatcher =
        cv_dispatcher_connect(options->address, lease_ms ? lease_ms : DEFAULT_LEASE_MS, error);
    return setup->dispatcher != NULL;
}

bool cv_run_setup_finish(CvSetup *setup, const CvRunOptions *options, const CvOpenSession *opened,
                         CvDiagnostics *diagnostics, GError **error)
{
    const CvFlags *flags = &options->flags;

    setup->needs_every_agent = opened->is_served && !flags->agent;
    cv_setup_load(setup, options->path, flags, diagnostics);
    if (cv_diagnostics_error_count(diagnostics) == 0 &&
        cv_open_session_may_need_trust(opened, options, setup->team) &&
        !cv_trust_require(options->path, cv_run_wants_ui(flags), error))
        return false;
    if (cv_diagnostics_error_count(diagnostics) == 0)
        cv_setup_prepare(setup, diagnostics);

    g_autofree char *report = cv_diagnostics_format(diagnostics);
    bool has_errors = cv_diagnostics_error_count(diagnostics) > 0;

    fputs(report, stderr);
    if (*report)
        cv_run_print_problem(flags, has_errors, g_strchomp(report));
    return !has_errors && (flags->dry_run || join_queue(setup, options, error));
}
