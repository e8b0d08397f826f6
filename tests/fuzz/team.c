/* What a user writes: team files, the expressions in them, and files of variables. */
#include <stdlib.h>

#include "checks.h"
#include "cli/setup/setup.h"
#include "config/dotenv.h"
#include "config/expand.h"
#include "targets.h"

static void assert_report_is_printable(CvDiagnostics *diagnostics)
{
    g_autofree char *report = cv_diagnostics_format(diagnostics);

    cv_fuzz_assert_printable(report);
}

static void load_team(char **flavors)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();
    g_auto(CvSetup) setup = {0};

    cv_setup_load(&setup, "input", &(CvFlags){.flavors = flavors}, diagnostics);
    g_assert_true(setup.root || cv_diagnostics_error_count(diagnostics) > 0);
    assert_report_is_printable(diagnostics);
}

static void load_variables(void)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();

    cv_dotenv_load("input", diagnostics);
    assert_report_is_printable(diagnostics);
    clearenv();
    g_setenv("HOME", "/no/such/home", TRUE);
}

static void expand_command(const GString *input)
{
    g_autofree char *text = g_utf8_make_valid(input->str, -1);
    g_autoptr(json_t) arguments = json_pack("[ss]", "one", "둘 two");
    g_autofree char *expanded = cv_expand_command(text, arguments);

    cv_fuzz_assert_text(expanded);
}

void cv_fuzz_team(const GString *input)
{
    char flavor[] = "cheap";

    cv_fuzz_write("input", input->str, input->len);
    load_team(g_strrstr(input->str, "flavors") ? (char *[]){flavor, NULL} : NULL);
    expand_command(input);
    load_variables();
}
