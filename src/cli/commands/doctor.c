/* covey doctor */
#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/commands/doctor_models.h"
#include "cli/commands/doctor_servers.h"
#include "harness/drivers.h"
#include "harness/version.h"
#include "model/providers.h"

enum {
    NAME_COLUMNS = 30
};

static const char introduction[] =
    "Usage: covey doctor [FILE]\n"
    "\n"
    "Say which API keys are set and which coding CLIs are installed, and how to get the rest.\n"
    "With a team file, check just what it needs, and start and stop each of its MCP servers.\n";

static const char closing[] = "Exit code: 0, or 1 if the team lacks something that it needs.\n";

static void print_name(const char *name)
{
    printf("  %-*s ", NAME_COLUMNS, name);
}

/* Returns whether the CLI can be run. */
static bool print_harness(const CvDriver *driver)
{
    g_autofree char *path = g_find_program_in_path(driver->program);
    g_autoptr(GError) error = NULL;
    g_autofree char *version = path ? cv_driver_read_version(path, "/", &error) : NULL;
    bool is_usable = version && cv_driver_check_version(driver, version, &error);

    print_name(driver->name);
    if (!path)
        printf("not installed (tested: %s)\n", driver->tested_version);
    else if (!version)
        printf("'%s --version' failed (tested: %s): %s\n", driver->program, driver->tested_version,
               error->message);
    else
        printf("%s (tested: %s)\n", is_usable ? version : error->message, driver->tested_version);
    if (g_strcmp0(version, driver->tested_version) != 0)
        printf("    npm install -g %s@%s\n", driver->package, driver->tested_version);
    return is_usable;
}

/* Returns the first CLI that can be run and can lead a team, or NULL. */
static const CvDriver *print_harnesses(void)
{
    const CvDriver *leader = NULL;

    puts("Coding CLIs");
    for (const CvDriver *const *driver = cv_drivers; *driver; driver++) {
        if (print_harness(*driver) && (*driver)->can_lead && !leader)
            leader = *driver;
    }
    return leader;
}

/* Returns whether the variable is set. A variable that providers share is printed once. */
static bool print_key(const char *variable, GHashTable *seen)
{
    if (!variable || !g_hash_table_add(seen, (char *)variable))
        return false;

    bool is_set = !cv_text_is_blank(g_getenv(variable));

    print_name(variable);
    puts(is_set ? "set" : "not set");
    return is_set;
}

/* Returns whether any key is set. */
static bool print_keys(void)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_any = false;

    puts("API keys");
    for (const CvProvider *provider = cv_providers; provider->name; provider++) {
        has_any |= print_key(provider->key_variable, seen);
        has_any |= print_key(provider->other_key_variable, seen);
    }
    puts("");
    return has_any;
}

/* Returns whether every CLI that the team uses can be run. */
static bool print_team_harnesses(const CvSetup *setup)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    bool is_ready = true;

    for (size_t i = 0; i < cv_team_agent_count(setup->team); i++) {
        const CvAgent *agent =
            cv_roster_find(setup->roster, cv_team_agent_at(setup->team, i)->name);

        if (!agent->driver || !g_hash_table_add(seen, (CvDriver *)agent->driver))
            continue;
        if (g_hash_table_size(seen) == 1)
            puts("\nCoding CLIs");
        is_ready &= print_harness(agent->driver);
    }
    return is_ready;
}

/* Returns whether there is no error. */
static bool print_section(const char *heading, CvDiagnostics *diagnostics)
{
    g_autofree char *report = g_strchomp(cv_diagnostics_format(diagnostics));
    g_auto(GStrv) lines = g_strsplit(*report ? report : "ok", "\n", 0);

    puts(heading);
    for (char **line = lines; *line; line++)
        printf("  %s\n", *line);
    return cv_diagnostics_error_count(diagnostics) == 0;
}

/* Any agent can be made the root, so all of them count. */
static bool print_environment(CvSetup *setup)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();

    setup->needs_every_agent = true;
    cv_setup_prepare(setup, diagnostics);
    return print_section("\nKeys and variables", diagnostics);
}

static int examine_team(const CvFlags *flags, CvDiagnostics *diagnostics)
{
    g_auto(CvSetup) setup = {0};

    cv_setup_load(&setup, flags->operands[0], flags, diagnostics);
    if (!print_section("Team file", diagnostics))
        return CV_EXIT_FAILURE;

    bool has_keys = print_environment(&setup);
    bool has_harnesses = print_team_harnesses(&setup);
    bool has_models = has_keys && cv_doctor_ask_models(&setup);
    int exit_code = cv_doctor_try_servers(&setup);

    if (exit_code != CV_EXIT_SUCCESS)
        return exit_code;
    return has_models && has_harnesses ? CV_EXIT_SUCCESS : CV_EXIT_FAILURE;
}

static int examine_machine(CvDiagnostics *diagnostics)
{
    g_autofree char *report = cv_diagnostics_format(diagnostics);

    fputs(report, stderr);

    bool has_key = print_keys();
    const CvDriver *leader = print_harnesses();

    if (leader && !has_key)
        printf("\nYou need no API key: %s can lead a team on its own login.\n"
               "'covey init' writes one, and examples/led_by_claude_code.yaml is another.\n",
               leader->name);
    return cv_diagnostics_error_count(diagnostics) > 0 ? CV_EXIT_FAILURE : CV_EXIT_SUCCESS;
}

static int doctor_command(char **arguments, GError **error)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();
    g_auto(CvFlags) flags = {0};

    if (!cv_flags_parse(&flags, &cv_subcommand_doctor, arguments, error))
        return CV_EXIT_SUCCESS;
    if (g_strv_length(flags.operands) > 1) {
        cv_fail(error, "give one team file, or none");
        return CV_EXIT_FAILURE;
    }
    cv_setup_read_env_files(flags.env_files, diagnostics);
    if (!flags.operands[0])
        return examine_machine(diagnostics);
    return examine_team(&flags, diagnostics);
}

const CvSubcommand cv_subcommand_doctor = {
    .name = "doctor",
    .bit = CV_IN_DOCTOR,
    .run = doctor_command,
    .summary = "Say which keys, coding CLIs and MCP servers are ready",
    .introduction = introduction,
    .closing = closing,
    .takes_file = true};
