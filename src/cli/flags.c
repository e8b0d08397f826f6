#include "cli/flags.h"

#include <stdio.h>
#include <string.h>

#include "base/duration.h"
#include "base/error.h"
#include "base/names.h"
#include "cli/flag_forms.h"

enum {
    NAME_COLUMNS = 24,
    MIN_GAP = 2, /* between a flag and its description, which else starts the next line */
};

/* Flags of `docker agent run`, which deserve better than to be called misspelt. */
static const char lacking_flags[] =
    "^--(session|session-db|session-read-only|record|fake|fake-stream|worktree(-base|-pr)?|"
    "hide-tool-(calls|results)|on-event|hook-[a-z-]+|lean|sidebar|theme|app-name|agent-picker|"
    "disable-commands|remote|sandbox|code-mode-tools|models-gateway|debug|log-file|"
    "(data|config|cache)-dir)$";

static void print_help(CvSyntax syntax)
{
    printf("%s\nFlags:\n", syntax.introduction);
    for (const GOptionEntry *flag = syntax.flags; flag->long_name; flag++) {
        g_autoptr(GString) name = g_string_new(NULL);

        if (flag->short_name)
            g_string_printf(name, "-%c, ", flag->short_name);
        g_string_append_printf(name, "--%s %s", flag->long_name,
                               flag->arg_description ? flag->arg_description : "");
        if (name->len + MIN_GAP > NAME_COLUMNS)
            g_string_append_printf(name, "\n  %*s", NAME_COLUMNS, "");
        printf("  %-*s%s\n", NAME_COLUMNS, name->str, flag->description);
    }
    printf("  %-*s%s\n\n%s", NAME_COLUMNS, "-h, --help", "Show this help", syntax.closing);
}

static bool explain_error(const GError *problem, const char *command, const GOptionEntry *flags,
                          GError **error)
{
    const char *written = strstr(problem->message, " -");

    if (problem->code != G_OPTION_ERROR_UNKNOWN_OPTION || !written)
        return cv_fail(error, "%s; see 'covey %s --help'", problem->message, command);

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *flag = g_strndup(written + 1, strcspn(written + 1, "="));

    if (strcmp(command, "run") == 0 && g_regex_match_simple(lacking_flags, flag, G_REGEX_RAW, 0))
        return cv_fail(error, "covey does not support Docker Agent's %s; leave it out", flag);
    for (; flags->long_name; flags++)
        g_ptr_array_add(names, g_strconcat("--", flags->long_name, NULL));

    const char *nearest = cv_names_nearest(names, flag);

    if (nearest)
        return cv_fail(error, "unknown flag '%s'; did you mean '%s'?", flag, nearest);
    return cv_fail(error,
                   "unknown flag '%s'; see 'covey %s --help', or put '--' before a message "
                   "that starts with a dash",
                   flag, command);
}

char **cv_flags_parse(char **arguments, CvSyntax syntax, GError **error)
{
    static const GOptionEntry no_flags[] = {G_OPTION_ENTRY_NULL};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_auto(GStrv) copy = g_strdupv(arguments);
    g_auto(GStrv) operands = NULL;
    g_autoptr(GError) problem = NULL;
    gboolean wants_help = FALSE;
    const GOptionEntry common[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, NULL, NULL},
        {G_OPTION_REMAINING, 0, 0, CV_FLAG_VALUES, &operands, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };

    if (!syntax.flags)
        syntax.flags = no_flags;
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, syntax.flags, NULL);
    g_option_context_add_main_entries(context, common, NULL);
    if (!g_option_context_parse_strv(context, &copy, &problem)) {
        explain_error(problem, arguments[0], syntax.flags, error);
        return NULL;
    }
    if (wants_help) {
        print_help(syntax);
        return NULL;
    }
    if (!cv_flag_forms_apply(arguments + 1, syntax.flags, error))
        return NULL;
    return operands ? g_steal_pointer(&operands) : g_new0(char *, 1);
}

bool cv_flag_parse_count(const char *flag, const char *text, size_t *count, GError **error)
{
    guint64 value = *count;

    if (text && !g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &value, NULL))
        return cv_fail(error, "%s must be a whole number from 1, not '%s'", flag, text);
    *count = (size_t)value;
    return true;
}

bool cv_flag_parse_time(const char *flag, const char *text, uint64_t *time_ms, GError **error)
{
    if (text && !cv_duration_parse(text, time_ms, error)) {
        g_prefix_error(error, "%s: ", flag);
        return false;
    }
    return !text || *time_ms > 0 || cv_fail(error, "%s must be at least 1ms", flag);
}

char **cv_flags_protect_numbers(char **arguments)
{
    g_autoptr(GStrvBuilder) moved = g_strv_builder_new();
    g_autoptr(GPtrArray) numbers = g_ptr_array_new();

    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++) {
        if ((*arguments)[0] == '-' && g_ascii_isdigit((*arguments)[1]))
            g_ptr_array_add(numbers, *arguments);
        else
            g_strv_builder_add(moved, *arguments);
    }
    g_strv_builder_add(moved, "--");
    for (guint i = 0; i < numbers->len; i++)
        g_strv_builder_add(moved, numbers->pdata[i]);
    if (*arguments)
        g_strv_builder_addv(moved, (const char **)arguments + 1);
    return g_strv_builder_end(moved);
}
