/* covey init */
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/setup/trust.h"
#include "config/limits.h"
#include "config/team_source.h"
#include "harness/drivers.h"
#include "model/prices.h"
#include "model/providers.h"

static const char introduction[] =
    "Usage: covey init [FILE]\n"
    "\n"
    "Write a small team for the first API key that is set, or else the first coding CLI\n"
    "that is installed. FILE is covey.yaml by default, and is never overwritten.\n";

static const char closing[] = "Exit code: 0, or 1 if nothing was written.\n";

static const char default_path[] = "covey.yaml";

static const char model_team[] =
    "models:\n"
    "  main: {provider: %s, model: \"%s\"}\n"
    "\n"
    "agents:\n"
    "  root:\n"
    "    model: main\n"
    "    instruction: |\n"
    "      Split the question into independent parts, and start a reader for each part\n"
    "      at once. Wait for them, and combine their answers.\n"
    "    sub_agents: [reader]\n"
    "    toolsets: [{type: background_agents}]\n"
    "\n"
    "  reader:\n"
    "    model: main\n"
    "    description: Reads the project's files to answer one question.\n"
    "    instruction: Answer from the files, and cite their paths.\n"
    "    readonly: true\n"
    "    toolsets: [{type: filesystem}]\n";

static const char led_team[] =
    "agents:\n"
    "  root:\n"
    "    harness: {type: %s}\n"
    "    instruction: |\n"
    "      Split the question into independent parts, and start a reader for each part\n"
    "      at once. Wait for them, and combine their answers.\n"
    "    sub_agents: [reader]\n"
    "    # Commands that only read, such as ls and grep, need no approval.\n"
    "    safety: balanced\n"
    "\n"
    "  reader:\n"
    "    harness: {type: %s}\n"
    "    description: Reads the project's files to answer one question.\n"
    "    instruction: Answer from the files, and cite their paths.\n";

/* This team is for a CLI that cannot lead. */
static const char lone_team[] =
    "agents:\n"
    "  root:\n"
    "    harness: {type: %s}\n"
    "    instruction: Answer from the project's files, and cite their paths.\n"
    "    # Commands that only read, such as ls and grep, need no approval.\n"
    "    safety: balanced\n";

/* The struct owns its members. */
typedef struct {
    char *team;
    char *reason;
    bool is_priced; /* A cost limit needs a price, and a CLI picks its own model. */
} Choice;

static const char *find_key_variable(const CvProvider *provider)
{
    const char *names[] = {provider->key_variable, provider->other_key_variable};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (names[i] && !cv_text_is_blank(g_getenv(names[i])))
            return names[i];
    }
    return NULL;
}

static char *make_harness_team(const CvDriver *driver)
{
    return driver->can_lead ? g_strdup_printf(led_team, driver->name, driver->name)
                            : g_strdup_printf(lone_team, driver->name);
}

static Choice choose(void)
{
    for (const CvProvider *provider = cv_providers; provider->name; provider++) {
        const char *variable = find_key_variable(provider);

        if (variable && provider->auto_model)
            return (Choice){g_strdup_printf(model_team, provider->name, provider->auto_model),
                            g_strdup_printf("%s/%s, as %s is set", provider->name,
                                            provider->auto_model, variable),
                            cv_model_facts_find(provider->name, provider->auto_model) != NULL};
    }
    for (const CvDriver *const *driver = cv_drivers; *driver; driver++) {
        g_autofree char *program = g_find_program_in_path((*driver)->program);

        if (program)
            return (Choice){make_harness_team(*driver),
                            g_strdup_printf("%s, on its own login", (*driver)->name), false};
    }
    return (Choice){0};
}

static char *add_budget(const char *team, bool is_priced)
{
    return g_strconcat(
        "# For a whole session. The terminal UI offers to raise it when it is spent.\n"
        "budget: {",
        is_priced ? CV_DEFAULT_COST_LIMIT ", " : "", CV_DEFAULT_TOKEN_LIMIT "}\n\n", team, NULL);
}

static bool create_file(const char *path, const char *text, GError **error)
{
    FILE *file = fopen(path, "wxe");

    if (!file)
        return cv_fail_errno(error, "create", path);

    bool is_written = fputs(text, file) >= 0;

    if (fclose(file) == 0 && is_written)
        return true;
    cv_fail_errno(error, "write", path);
    remove(path);
    return false;
}

static void print_next_step(const char *path, const char *reason)
{
    g_autofree char *name = cv_text_one_line(path ? path : default_path, G_MAXINT);
    g_autofree char *quoted = g_shell_quote(name);

    printf("Wrote %s for %s. Try:\n\n  covey run %s%s\"What does this project do?\"\n", name,
           reason, path ? quoted : "", path ? " " : "");
}

/* With no `path`, a new covey.yaml would silently take the place of a team under another name. */
static bool write_team(const char *path, GError **error)
{
    const char *existing = path ? NULL : cv_team_source_find();
    Choice choice = choose();
    g_autofree char *agents = choice.team;
    g_autofree char *team = agents ? add_budget(agents, choice.is_priced) : NULL;
    g_autofree char *reason = choice.reason;

    if (existing)
        return cv_fail(error, "there is a team here already, %s; for another: covey init FILE",
                       existing);
    if (!team)
        return cv_fail(error, "no API key is set and no coding CLI is installed; set one such as "
                              "ANTHROPIC_API_KEY or OPENAI_API_KEY, or see 'covey doctor'");
    if (!create_file(path ? path : default_path, team, error))
        return false;
    if (!cv_trust_grant(path ? path : default_path, error)) {
        remove(path ? path : default_path);
        return false;
    }
    print_next_step(path, reason);
    return true;
}

static int init_command(char **arguments, GError **error)
{
    g_auto(CvFlags) flags = {0};

    if (!cv_flags_parse(&flags, &cv_subcommand_init, arguments, error))
        return CV_EXIT_SUCCESS;
    if (g_strv_length(flags.operands) > 1) {
        cv_fail(error, "give one file to write, or none");
        return CV_EXIT_FAILURE;
    }

    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();

    cv_user_settings_read_env(diagnostics);

    g_autofree char *report = cv_diagnostics_format(diagnostics);

    fputs(report, stderr);
    if (cv_diagnostics_error_count(diagnostics) > 0)
        return CV_EXIT_FAILURE;
    return write_team(flags.operands[0], error) ? CV_EXIT_SUCCESS : CV_EXIT_FAILURE;
}

const CvSubcommand cv_subcommand_init = {
    .name = "init",
    .bit = CV_IN_INIT,
    .run = init_command,
    .summary = "Write a small team for the key or coding CLI that you have",
    .introduction = introduction,
    .closing = closing,
    .takes_file = true};
