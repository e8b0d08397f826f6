/* covey __complete WORD...: what the completion scripts in packaging/ ask.
 *
 * The words are those after "covey", and the last is the one being typed. The answer is the line
 * ":files" or ":directories", or a line for each candidate: its text, a tab and its description. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/commands/help_page.h"

static void offer_entries(const GPtrArray *entries, const char *typed)
{
    for (guint i = 0; i < entries->len; i++) {
        const CvHelpEntry *entry = entries->pdata[i];

        if (g_str_has_prefix(entry->name, typed))
            printf("%s\t%s\n", entry->name, entry->description);
    }
}

/* They are given as "deny|ask", or are the whole description. Returns an owned list. */
static char **list_choices(const CvHelpEntry *flag)
{
    if (strchr(flag->value, '|'))
        return g_strsplit(flag->value, "|", 0);
    if (g_regex_match_simple("^[a-z]+(, [a-z]+)* or [a-z]+$", flag->description, 0, 0))
        return g_regex_split_simple(", | or ", flag->description, 0, 0);
    return g_new0(char *, 1);
}

/* `lead` is what the word has before its value. */
static void offer_values(const CvHelpEntry *flag, const char *lead, const char *typed)
{
    g_auto(GStrv) choices = list_choices(flag);

    if (strcmp(flag->value, "FILE") == 0)
        puts(":files");
    else if (strcmp(flag->value, "DIR") == 0)
        puts(":directories");
    for (char **choice = choices; *choice; choice++) {
        if (g_str_has_prefix(*choice, typed))
            printf("%s%s\t\n", lead, *choice);
    }
}

static void offer_flags(const CvHelpPage *page, const char *typed)
{
    size_t length = strcspn(typed, "=");
    g_autofree char *name = g_strndup(typed, length);
    g_autofree char *lead = g_strconcat(name, "=", NULL);
    const CvHelpEntry *flag = cv_help_find(page->flags, name);

    if (!typed[length])
        offer_entries(page->flags, typed);
    else if (flag)
        offer_values(flag, lead, typed + length + 1);
}

/* bash splits --flag=value into three words. */
static void offer(const CvHelpPage *page, char **words)
{
    const CvHelpEntry *open_flag = NULL;
    bool has_operand = false;

    for (; words[1]; words++) {
        const CvHelpEntry *flag = cv_help_find(page->flags, *words);

        if (strcmp(*words, "=") == 0)
            continue;
        has_operand |= !open_flag && **words != '-';
        open_flag = !open_flag && flag && *flag->value ? flag : NULL;
    }
    if (open_flag)
        offer_values(open_flag, "", strcmp(*words, "=") == 0 ? "" : *words);
    else if (**words == '-')
        offer_flags(page, *words);
    else if (!has_operand && page->commands->len > 0)
        offer_entries(page->commands, *words);
    else if (strstr(page->usage, "FILE"))
        puts(":files");
}

/* It fails in silence, as a message would land in the line that the user is typing. */
int cv_command_complete(char **arguments, GError **error G_GNUC_UNUSED)
{
    char **words = arguments + 1;
    g_autoptr(CvHelpPage) overview = words[0] ? cv_help_page_read(NULL, NULL) : NULL;

    if (!overview)
        return CV_EXIT_FAILURE;
    if (!words[1]) {
        offer(overview, words);
        return CV_EXIT_SUCCESS;
    }

    g_autoptr(CvHelpPage) page =
        cv_help_find(overview->commands, words[0]) ? cv_help_page_read(words[0], NULL) : NULL;

    if (page)
        offer(page, words + 1);
    return CV_EXIT_SUCCESS;
}
