/* This file has covey trust, and the check that the other commands make. */
#include "cli/setup/trust.h"

#include <stdio.h>
#include <termios.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "config/team_source.h"
#include "config/trust_settings.h"
#include "store/trust_store.h"

enum {
    MAX_NAMED_SETTINGS = 5,
    MAX_NAME_CHARACTERS = 80,
    MAX_ANSWER_BYTES = 16,
};

static const char introduction[] =
    "Usage: covey trust [FILE] [--revoke]\n"
    "\n"
    "Let a team file run when covey finds it by itself, and print the settings that need this:\n"
    "those that run commands, loosen the rules, read variables or outside files, or choose\n"
    "where requests go. Trust lasts until one of them changes.\n"
    "With no FILE: covey.yaml, else docker-agent.yaml.\n";

static const char closing[] = "A file that you name to 'covey run' needs no trust.\n";

static CvTrustSettings *read_settings(const char *path, GError **error)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();
    g_autoptr(CvTrustSettings) found = cv_trust_settings_read(path, diagnostics);
    g_autofree char *report = cv_diagnostics_format(diagnostics);

    if (found && cv_diagnostics_error_count(diagnostics) == 0)
        return g_steal_pointer(&found);
    fputs(report, stderr);
    cv_fail(error, "%s cannot be trusted until it can be read", path);
    return NULL;
}

/* Nothing is cut, as the end of a command may be the part that matters. */
static void print_settings(FILE *stream, const GArray *settings)
{
    for (guint i = 0; i < settings->len; i++) {
        const CvTrustSetting *setting = &g_array_index(settings, CvTrustSetting, i);
        g_autofree char *name = cv_text_one_line(setting->name, G_MAXINT);
        g_autofree char *value = cv_text_one_line(setting->value, G_MAXINT);

        fprintf(stream, "  line %d  %s: %s\n", setting->line, name, value);
    }
}

/* Keys that were typed before the question are dropped, so that they cannot answer it. */
static bool ask(FILE *terminal, const char *path, const char *state, const GArray *settings)
{
    g_autofree char *name = cv_text_one_line(path, G_MAXINT);
    char answer[MAX_ANSWER_BYTES] = "";

    fprintf(terminal,
            "%s %s. With these settings it may run commands, loosen the rules,\n"
            "read your variables and files, or choose where requests and keys go:\n\n",
            name, state);
    print_settings(terminal, settings);
    tcflush(fileno(terminal), TCIFLUSH);
    fprintf(terminal, "\nTrust %u setting%s of %s? [y/N] ", settings->len, cv_plural(settings->len),
            name);
    fflush(terminal);
    return fgets(answer, sizeof answer, terminal) &&
           g_regex_match_simple("^\\s*y(es)?\\s*$", answer, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool refuse(const char *path, const char *state, const GArray *settings, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autofree char *quoted = g_shell_quote(path);
    bool is_default = g_strcmp0(path, cv_team_source_find()) == 0;

    for (guint i = 0; i < MIN(settings->len, MAX_NAMED_SETTINGS); i++) {
        const CvTrustSetting *setting = &g_array_index(settings, CvTrustSetting, i);
        g_autofree char *name = cv_text_one_line(setting->name, MAX_NAME_CHARACTERS);

        g_string_append_printf(names, "%s%s (line %d)", i > 0 ? ", " : "", name, setting->line);
    }
    if (settings->len > MAX_NAMED_SETTINGS)
        g_string_append_printf(names, " and %u more", settings->len - MAX_NAMED_SETTINGS);
    return cv_fail(error,
                   "%s %s, and sets %s. Read it; then run 'covey trust%s%s', or give the file's "
                   "name, as in 'covey run %s%s'",
                   path, state, names->str, is_default ? "" : " ", is_default ? "" : quoted,
                   is_default || g_path_is_absolute(path) ? "" : "./", is_default ? path : quoted);
}

bool cv_trust_require(const char *path, bool may_ask, GError **error)
{
    g_autoptr(CvTrustSettings) found = read_settings(path, error);
    g_autofree char *trusted = cv_trust_store_read(path);

    if (!found)
        return false;
    if (found->settings->len == 0 || g_strcmp0(trusted, found->digest) == 0)
        return true;

    const char *state = trusted ? "has changed since you trusted it" : "is not trusted";
    g_autoptr(FILE) terminal = may_ask ? fopen("/dev/tty", "r+e") : NULL;

    if (terminal && ask(terminal, path, state, found->settings))
        return cv_trust_store_write(path, found->digest, error);
    return refuse(path, state, found->settings, error);
}

bool cv_trust_grant(const char *path, GError **error)
{
    g_autoptr(CvTrustSettings) found = read_settings(path, error);

    return found && (found->settings->len == 0 || cv_trust_store_write(path, found->digest, error));
}

static void trust_file(const char *path, GError **error)
{
    g_autoptr(CvTrustSettings) found = read_settings(path, error);
    g_autofree char *name = cv_text_one_line(path, G_MAXINT);

    if (found && found->settings->len == 0) {
        printf("%s has no setting that needs trust.\n", name);
    } else if (found && cv_trust_store_write(path, found->digest, error)) {
        printf("Trusted %s with these settings:\n", name);
        print_settings(stdout, found->settings);
    }
}

static void revoke_file(const char *path, GError **error)
{
    g_autofree char *name = cv_text_one_line(path, G_MAXINT);

    if (cv_trust_store_remove(path, error))
        printf("%s is not trusted now.\n", name);
}

static int trust_command(char **arguments, GError **error)
{
    g_auto(CvFlags) flags = {0};

    if (!cv_flags_parse(&flags, &cv_subcommand_trust, arguments, error))
        return CV_EXIT_SUCCESS;

    const char *path = flags.operands[0] ? flags.operands[0] : cv_team_source_find();

    if (!path || g_strv_length(flags.operands) > 1)
        cv_fail(error, "give one team file: covey trust FILE");
    else if (flags.revoke)
        revoke_file(path, error);
    else
        trust_file(path, error);
    return CV_EXIT_SUCCESS;
}

const CvSubcommand cv_subcommand_trust = {
    .name = "trust",
    .bit = CV_IN_TRUST,
    .run = trust_command,
    .summary = "Let the team file in this folder run without being named",
    .introduction = introduction,
    .closing = closing,
    .takes_file = true};
