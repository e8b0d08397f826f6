#include "cli/commands.h"

static const CvSubcommand *const subcommands[] = {
    &cv_subcommand_run,   &cv_subcommand_attach, &cv_subcommand_tasks,  &cv_subcommand_sessions,
    &cv_subcommand_init,  &cv_subcommand_serve,  &cv_subcommand_worker, &cv_subcommand_check,
    &cv_subcommand_trust, &cv_subcommand_schema, &cv_subcommand_doctor, NULL,
};

const CvSubcommand cv_covey = {
    .bit = CV_IN_COVEY,
    .introduction =
        "covey runs a team of AI agents from one YAML file, many of them in the background.\n\n"
        "Usage: covey COMMAND [ARGUMENT]...\n\nCommands:\n",
    .closing = "Example: covey run --exec team.yaml \"Compare three queue libraries\"\n",
    .subcommands = subcommands,
};

const CvSubcommand *cv_subcommand_find(const char *name)
{
    const CvSubcommand *const *each = subcommands;

    while (*each && !g_str_equal((*each)->name, name))
        each++;
    return *each;
}
