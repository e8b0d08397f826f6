/* covey __man: prints covey(1), which the build installs. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/help.h"
#include "model/providers.h"

static const char opening[] = ".TH COVEY 1 \"\" \"covey " CV_VERSION "\" \"User Commands\"\n"
                              ".nh\n"
                              ".ad l\n"
                              ".SH NAME\n"
                              "covey \\- run a team of AI agents, many of them in the background\n"
                              ".SH DESCRIPTION\n";

static const char closing[] =
    ".SH FILES\n"
    ".TP\n"
    ".IR covey.yaml \", \" docker\\-agent.yaml\n"
    "The team that runs when no FILE is given.\n"
    ".TP\n"
    ".I $XDG_STATE_HOME/covey\n"
    "Stored sessions, and the team files that you trust. The default is ~/.local/state/covey.\n"
    ".SH SEE ALSO\n"
    "The manual and the examples, in share/doc/covey under the prefix where covey is installed.\n";

/* Each line starts with a zero-width character, so that roff cannot take the line for a request. */
static void print_text(FILE *stream, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);

    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    g_string_replace(escaped, "\n", "\n\\&", 0);
    fprintf(stream, "\\&%s\n", escaped->str);
}

static void print_entry(FILE *stream, const char *term, const char *description,
                        int columns G_GNUC_UNUSED)
{
    fputs(".TP\n.B ", stream);
    print_text(stream, term);
    print_text(stream, description);
}

static void print_paragraphs(FILE *stream, const char *text)
{
    g_auto(GStrv) paragraphs = g_strsplit(text, "\n\n", 0);

    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        bool is_laid_out = strstr(g_strstrip(*paragraph), "\n ") != NULL;

        if (!**paragraph)
            continue;
        fputs(is_laid_out ? ".PP\n.nf\n" : ".PP\n", stream);
        print_text(stream, *paragraph);
        fputs(is_laid_out ? ".fi\n" : "", stream);
    }
}

static void print_key(const char *variable, const CvProvider *provider)
{
    if (!variable)
        return;
    printf(".TP 31\n.B %s\n", variable);
    print_text(stdout, provider->name);
}

static void print_keys(void)
{
    puts(".SH ENVIRONMENT\nThe API key of each provider:");
    for (const CvProvider *provider = cv_providers; provider->name; provider++) {
        print_key(provider->key_variable, provider);
        print_key(provider->other_key_variable, provider);
    }
}

void cv_command_man(void)
{
    static const CvHelpFormat roff = {print_paragraphs, print_entry};

    fputs(opening, stdout);
    cv_help_print(stdout, &cv_covey, &roff);
    puts(".SH COMMANDS");
    for (const CvSubcommand *const *command = cv_covey.subcommands; *command; command++) {
        printf(".SS covey %s\n", (*command)->name);
        cv_help_print(stdout, *command, &roff);
    }
    print_keys();
    fputs(closing, stdout);
}
