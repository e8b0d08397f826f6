/* covey serve mcp */
#include "cli/commands.h"
#include "cli/run/run_setup.h"
#include "cli/run/serving.h"
#include "cli/setup/debug_flags.h"

static const char introduction[] =
    "Usage: covey serve mcp [FLAG]... [FILE]\n"
    "\n"
    "Offer a team to an MCP host: the task tools, and one blocking tool for each agent.\n"
    "The host takes the root's place. No one is asked to approve a call, so allow what\n"
    "the agents need. With no FILE: covey.yaml, else docker-agent.yaml.\n";

static const char closing[] =
    "With --http, a host must send the bearer token in COVEY_MCP_TOKEN. If that is not\n"
    "set, covey makes one and prints it.\n"
    "\n"
    "Example: claude mcp add covey -- covey serve mcp \"$PWD/team.yaml\"\n";

static bool check_usage(const CvRunOptions *options, GError **error)
{
    const CvServeOptions *serve = &options->flags.serve;

    if (*options->messages)
        return cv_fail(error, "give one team file and no message; the host sends the messages");
    if (serve->listen && !serve->http)
        return cv_fail(error, "--listen needs --http");
    return !serve->tool_name || options->flags.agent || cv_fail(error, "--tool-name needs --agent");
}

static int serve_team(CvRunOptions *options, GError **error)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();
    g_auto(CvSetup) setup = {0};
    g_auto(CvOpenSession) opened = {.is_served = true};

    if (!cv_run_setup_begin(options, &opened, diagnostics, error))
        return CV_EXIT_FAILURE;

    /* An env file may set the token, and the team file must not be able to read it. */
    g_autofree char *token = cv_serving_take_token();

    if (!cv_run_setup_finish(&setup, options, &opened, diagnostics, error))
        return CV_EXIT_FAILURE;
    if (options->flags.dry_run)
        return CV_EXIT_SUCCESS;
    if (!cv_open_session_complete(&opened, options, &setup, NULL, error))
        return CV_EXIT_FAILURE;

    CvSessionOptions session = cv_run_session_options(&setup, options, &opened);

    return cv_serving_run(&session, &options->flags, token, &setup, error);
}

static int serve_command(char **arguments, GError **error)
{
    g_auto(CvRunOptions) options = {0};
    bool names_protocol = g_strcmp0(arguments[1], "mcp") == 0;

    /* The parser skips the first word, and names it in messages. */
    if (names_protocol)
        *++arguments = (char *)"serve mcp";
    if (!cv_run_options_parse(&options, &cv_subcommand_serve, false, arguments, error) && !*error)
        return CV_EXIT_SUCCESS;
    if (!names_protocol) {
        g_clear_error(error);
        cv_fail(error, "covey serves only MCP: covey serve mcp FILE");
    }
    if (*error || !check_usage(&options, error) || !cv_debug_flags_apply(&options.flags, error))
        return CV_EXIT_FAILURE;
    return serve_team(&options, error);
}

const CvSubcommand cv_subcommand_serve = {.name = "serve",
                                          .bit = CV_IN_SERVE,
                                          .run = serve_command,
                                          .summary =
                                              "Offer a team to an MCP host: covey serve mcp FILE",
                                          .introduction = introduction,
                                          .closing = closing,
                                          .verbs = "mcp",
                                          .takes_file = true};
