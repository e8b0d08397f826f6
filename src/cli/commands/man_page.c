/* covey __man: prints covey(1), which the build installs. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/commands/help_page.h"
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

/* Each line starts with a character of no width, so that none can pass for a request. */
static void print_text(const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);

    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    g_string_replace(escaped, "\n", "\n\\&", 0);
    printf("\\&%s\n", escaped->str);
}

static void print_entry(const CvHelpEntry *entry)
{
    g_autofree char *term = g_strconcat(entry->short_name, *entry->short_name ? ", " : "",
                                        entry->name, *entry->value ? " " : "", entry->value, NULL);

    fputs(".TP\n.B ", stdout);
    print_text(term);
    print_text(entry->description);
}

static void print_paragraph(const char *paragraph)
{
    g_autoptr(GPtrArray) entries = cv_help_entries(paragraph);
    g_autofree char *heading = g_strndup(paragraph, strcspn(paragraph, "\n"));
    bool is_laid_out = entries->len == 0 && strstr(paragraph, "\n ");

    puts(is_laid_out ? ".PP\n.nf" : ".PP");
    print_text(entries->len > 0 ? heading : paragraph);
    for (guint i = 0; i < entries->len; i++)
        print_entry(entries->pdata[i]);
    if (is_laid_out)
        puts(".fi");
}

static void print_page(const CvHelpPage *page)
{
    for (char **paragraph = page->paragraphs; *paragraph; paragraph++) {
        if (**paragraph)
            print_paragraph(*paragraph);
    }
}

static void print_key(const char *variable, const CvProvider *provider)
{
    if (!variable)
        return;
    printf(".TP 31\n.B %s\n", variable);
    print_text(provider->name);
}

static void print_keys(void)
{
    puts(".SH ENVIRONMENT\nThe API key of each provider:");
    for (const CvProvider *provider = cv_providers; provider->name; provider++) {
        print_key(provider->key_variable, provider);
        print_key(provider->other_key_variable, provider);
    }
}

static bool print_manual(GError **error)
{
    g_autoptr(CvHelpPage) overview = cv_help_page_read(NULL, error);

    if (!overview)
        return false;
    fputs(opening, stdout);
    print_page(overview);
    puts(".SH COMMANDS");
    for (guint i = 0; i < overview->commands->len; i++) {
        const CvHelpEntry *command = overview->commands->pdata[i];
        g_autoptr(CvHelpPage) page = cv_help_page_read(command->name, error);

        if (!page)
            return false;
        printf(".SS covey %s\n", command->name);
        print_page(page);
    }
    print_keys();
    fputs(closing, stdout);
    return true;
}

int cv_command_man(char **arguments G_GNUC_UNUSED, GError **error)
{
    return print_manual(error) ? CV_EXIT_SUCCESS : CV_EXIT_FAILURE;
}
