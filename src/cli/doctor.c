/* covey doctor */
#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "harness/drivers.h"
#include "io/capture.h"
#include "model/providers.h"

static const char introduction[] =
    "Usage: covey doctor\n"
    "\n"
    "Say which API keys are set and which coding CLIs are installed, and how to get the rest.\n";

/* Returns the owned last thing in `output` that looks like a version, as warnings come first. */
static char *find_version(const char *output)
{
    g_autoptr(GRegex) pattern = g_regex_new(".*(?<![\\d.])(\\d+\\.\\d+\\.\\d+[-\\w]*)",
                                            G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(pattern, output, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static void print_harness(const CvDriver *driver)
{
    g_autofree char *path = g_find_program_in_path(driver->program);
    g_autoptr(GError) error = NULL;
    g_autofree char *output =
        path ? cv_process_capture((const char *const[]){path, "--version", NULL}, "/", &error)
             : NULL;
    g_autofree char *version = output ? find_version(output) : NULL;

    printf("  %-19s", driver->name);
    if (!path)
        printf("not installed (tested: %s)\n", driver->tested_version);
    else if (error)
        printf("'%s --version' failed (tested: %s): %s\n", driver->program, driver->tested_version,
               error->message);
    else
        printf("%s (tested: %s)\n", version ? version : "unknown version", driver->tested_version);
    if (g_strcmp0(version, driver->tested_version) != 0)
        printf("  %-19snpm install -g %s@%s\n", "", driver->package, driver->tested_version);
}

static void print_harnesses(void)
{
    puts("Coding CLIs");
    for (const CvDriver *const *driver = cv_drivers; *driver; driver++)
        print_harness(*driver);
}

static void print_keys(void)
{
    puts("API keys");
    for (const CvProvider *provider = cv_providers; provider->name; provider++) {
        if (provider->key_variable)
            printf("  %-19s%s\n", provider->key_variable,
                   cv_text_is_blank(g_getenv(provider->key_variable)) ? "not set" : "set");
    }
    puts("");
}

int cv_command_doctor(char **arguments)
{
    static const GOptionEntry flags[] = {G_OPTION_ENTRY_NULL};
    g_auto(GStrv) operands = NULL;
    g_autoptr(GError) error = NULL;
    bool wants_help = false;

    if (!cv_flags_parse(arguments, flags, &operands, &wants_help, &error) || operands[0]) {
        cv_print_error("%s", error ? error->message : "for a team file, use: covey check FILE");
        return CV_EXIT_FAILURE;
    }
    if (wants_help) {
        cv_flags_print_help(introduction, flags, "Exit code: 0, whatever it finds.\n");
        return CV_EXIT_SUCCESS;
    }
    print_keys();
    print_harnesses();
    return CV_EXIT_SUCCESS;
}
