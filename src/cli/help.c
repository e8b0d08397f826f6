#include "cli/help.h"

#include <string.h>

enum {
    COMMAND_COLUMNS = 12,
    FLAG_COLUMNS = 24,
    MIN_GAP = 2, /* A term that leaves less room puts its description on the next line. */
};

static void print_text(FILE *stream, const char *paragraphs)
{
    fputs(paragraphs, stream);
}

static void print_entry(FILE *stream, const char *term, const char *description, int columns)
{
    if ((int)strlen(term) + MIN_GAP > columns)
        fprintf(stream, "  %s\n  %*s%s\n", term, columns, "", description);
    else
        fprintf(stream, "  %-*s%s\n", columns, term, description);
}

const CvHelpFormat cv_help_plain = {print_text, print_entry};

char *cv_help_describe(const CvFlag *flag)
{
    return flag->default_text ? g_strdup_printf("%s (default %s)", flag->help, flag->default_text)
                              : g_strdup(flag->help);
}

void cv_help_print(FILE *stream, const CvSubcommand *command, const CvHelpFormat *format)
{
    g_autoptr(GPtrArray) rows = cv_flag_table_select(command->bit);
    int columns = command->subcommands ? COMMAND_COLUMNS : FLAG_COLUMNS;

    format->text(stream, command->introduction);
    for (const CvSubcommand *const *each = command->subcommands; each && *each; each++)
        format->entry(stream, (*each)->name, (*each)->summary, columns);
    format->text(stream, "\nFlags:\n");
    for (guint i = 0; i < rows->len; i++) {
        const CvFlag *flag = rows->pdata[i];
        g_autofree char *description = cv_help_describe(flag);
        g_autoptr(GString) term = g_string_new(NULL);

        if (flag->short_name)
            g_string_printf(term, "-%c, ", flag->short_name);
        g_string_append_printf(term, "--%s", flag->name);
        if (flag->value)
            g_string_append_printf(term, " %s", flag->value);
        format->entry(stream, term->str, description, columns);
    }
    format->text(stream, "\n");
    format->text(stream, command->closing);
}
