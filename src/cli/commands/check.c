/* covey check */
#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/setup/setup.h"

static const char introduction[] =
    "Usage: covey check FILE [FLAG]...\n"
    "\n"
    "Report every mistake in a team file. Needs no keys, and starts nothing.\n"
    "FILE may be left out where there is a covey.yaml or a docker-agent.yaml.\n";

static const char closing[] = "Exit code: 0, or 1 if there is an error.\n";

static void mention_ignored_toolsets(const CvTeam *team, CvDiagnostics *diagnostics)
{
    for (size_t i = 0; team && i < cv_team_agent_count(team); i++) {
        const CvAgentConfig *agent = cv_team_agent_at(team, i);

        if (cv_node_count(agent->ignored_toolsets) > 0)
            cv_report_warning(diagnostics, agent->ignored_toolsets->position,
                              "these toolsets are ignored: '%s' is a harness, with its own tools",
                              agent->name);
    }
}

static int check_file(const char *path, const CvFlags *flags)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();
    g_auto(CvSetup) setup = {0};

    cv_setup_load(&setup, path, flags, diagnostics);
    mention_ignored_toolsets(setup.team, diagnostics);

    g_autofree char *report = cv_diagnostics_format(diagnostics);
    g_autofree char *name = cv_text_one_line(path, G_MAXINT);

    fputs(report, stderr);
    if (cv_diagnostics_error_count(diagnostics) > 0)
        return CV_EXIT_FAILURE;

    size_t agents = cv_team_agent_count(setup.team);

    printf("%s: ok, %zu agent%s\n", name, agents, cv_plural(agents));
    return CV_EXIT_SUCCESS;
}

static int check_command(char **arguments, GError **error)
{
    g_auto(CvFlags) flags = {0};

    if (!cv_flags_parse(&flags, &cv_subcommand_check, arguments, error))
        return CV_EXIT_SUCCESS;

    const char *path = flags.operands[0] ? flags.operands[0] : cv_team_source_find();

    if (!path || g_strv_length(flags.operands) > 1) {
        cv_fail(error, "give one team file: covey check FILE");
        return CV_EXIT_FAILURE;
    }
    return check_file(path, &flags);
}

const CvSubcommand cv_subcommand_check = {.name = "check",
                                          .bit = CV_IN_CHECK,
                                          .run = check_command,
                                          .summary = "Report the mistakes in a team file",
                                          .introduction = introduction,
                                          .closing = closing,
                                          .takes_file = true};
