/* covey __complete WORD..., which the completion scripts in packaging/ call.
 *
 * The words are those after "covey", and the last is the one being typed. The answer is the line
 * ":files" or ":directories", or a line for each candidate: its text, a tab and its description. */
#include <string.h>

#include "cli/commands.h"
#include "cli/help.h"

/* `lead` is the part of the word before the choice. */
static void offer_choices(const char *choices, const char *lead, const char *typed)
{
    g_auto(GStrv) words = g_strsplit(choices ? choices : "", "|", 0);

    for (char **word = words; *word; word++) {
        if (g_str_has_prefix(*word, typed))
            printf("%s%s\t\n", lead, *word);
    }
}

static void offer_values(const CvFlag *flag, const char *lead, const char *typed)
{
    if (g_strcmp0(flag->value, "FILE") == 0)
        puts(":files");
    else if (g_strcmp0(flag->value, "DIR") == 0)
        puts(":directories");
    offer_choices(flag->choices, lead, typed);
}

static void offer_flags(const GPtrArray *rows, const char *typed)
{
    size_t length = strcspn(typed, "=");
    g_autofree char *name = g_strndup(typed, length);
    g_autofree char *lead = g_strconcat(name, "=", NULL);
    const CvFlag *given = cv_flag_table_find(rows, name);

    if (typed[length] && given)
        offer_values(given, lead, typed + length + 1);
    for (guint i = 0; !typed[length] && i < rows->len; i++) {
        const CvFlag *flag = rows->pdata[i];
        g_autofree char *word = g_strconcat("--", flag->name, NULL);
        g_autofree char *description = cv_help_describe(flag);

        if (g_str_has_prefix(word, typed))
            printf("%s\t%s\n", word, description);
    }
}

static void offer_operands(const CvSubcommand *command, bool is_first, const char *typed)
{
    for (const CvSubcommand *const *each = command->subcommands; each && *each; each++) {
        if (g_str_has_prefix((*each)->name, typed))
            printf("%s\t%s\n", (*each)->name, (*each)->summary);
    }
    if (is_first && command->verbs)
        offer_choices(command->verbs, "", typed);
    else if (command->takes_file)
        puts(":files");
}

/* bash splits --flag=value into three words. */
static void offer(const CvSubcommand *command, char **words)
{
    g_autoptr(GPtrArray) rows = cv_flag_table_select(command->bit);
    const CvFlag *open_flag = NULL;
    bool has_operand = false;

    for (; words[1]; words++) {
        const CvFlag *flag = cv_flag_table_find(rows, *words);

        if (strcmp(*words, "=") == 0)
            continue;
        has_operand |= !open_flag && **words != '-';
        open_flag = !open_flag && flag && flag->value ? flag : NULL;
    }
    if (open_flag)
        offer_values(open_flag, "", strcmp(*words, "=") == 0 ? "" : *words);
    else if (**words == '-')
        offer_flags(rows, *words);
    else
        offer_operands(command, !has_operand, *words);
}

/* Completion fails in silence, since a message would land in the line that the user is typing. */
int cv_command_complete(char **words)
{
    if (!words[0])
        return CV_EXIT_FAILURE;

    const CvSubcommand *command = words[1] ? cv_subcommand_find(*words++) : &cv_covey;

    if (command)
        offer(command, words);
    return CV_EXIT_SUCCESS;
}
