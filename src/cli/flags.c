#include "cli/flags.h"

#include <string.h>

#include "base/duration.h"
#include "base/error.h"
#include "base/names.h"
#include "cli/help.h"

/* These are flags of `docker agent run`, so an error must not call them misspelt. */
static const char lacking_flags[] =
    "^--(session|session-db|session-read-only|record|fake|fake-stream|worktree(-base|-pr)?|"
    "hide-tool-(calls|results)|on-event|hook-[a-z-]+|lean|sidebar|theme|app-name|agent-picker|"
    "disable-commands|remote|sandbox|code-mode-tools|models-gateway|debug|log-file|"
    "(data|config|cache)-dir)$";

static bool is_help(const CvFlag *flag)
{
    return flag->offset == offsetof(CvFlags, help);
}

static bool explain_error(const GError *problem, const char *command, const GPtrArray *rows,
                          GError **error)
{
    const char *written = strstr(problem->message, " -");

    if (problem->code != G_OPTION_ERROR_UNKNOWN_OPTION || !written)
        return cv_fail(error, "%s; see 'covey %s --help'", problem->message, command);

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *flag = g_strndup(written + 1, strcspn(written + 1, "="));

    if (strcmp(command, "run") == 0 && g_regex_match_simple(lacking_flags, flag, G_REGEX_RAW, 0))
        return cv_fail(error, "covey does not support Docker Agent's %s; leave it out", flag);
    for (guint i = 0; i < rows->len; i++) {
        if (!is_help(rows->pdata[i]))
            g_ptr_array_add(names, g_strconcat("--", ((CvFlag *)rows->pdata[i])->name, NULL));
    }

    const char *nearest = cv_names_nearest(names, flag);

    if (nearest)
        return cv_fail(error, "unknown flag '%s'; did you mean '%s'?", flag, nearest);
    return cv_fail(error,
                   "unknown flag '%s'; see 'covey %s --help', or put '--' before a message "
                   "that starts with a dash",
                   flag, command);
}

/* Returns an owned copy in which an argument such as -1 is an operand, after the other ones. */
static char **protect_offsets(char **arguments)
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

void *cv_flags_text(const CvFlags *flags, guint row)
{
    const CvFlag *flag = flags->rows->pdata[row];

    if (flag->kind == CV_FLAG_TEXT || flag->kind == CV_FLAG_LIST)
        return G_STRUCT_MEMBER_P(flags, flag->offset);
    return &flags->written[row];
}

static bool parse_switch(const char *name, const char *text, bool *is_on, GError **error)
{
    *is_on = g_regex_match_simple("^(1|t|true)\\z", text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return *is_on ||
           g_regex_match_simple("^(0|f|false)\\z", text, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
           cv_fail(error, "--%s takes true or false, not '%s'", name, text);
}

static bool convert(const CvFlag *flag, const char *text, void *member, GError **error)
{
    CvNode node = {.kind = CV_NODE_SCALAR, .text = (char *)text};
    guint64 count = 0;
    double *amount = member;

    switch (flag->kind) {
    case CV_FLAG_SWITCH:
        return parse_switch(flag->name, text, member, error);
    case CV_FLAG_COUNT:
        if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &count, NULL))
            return cv_fail(error, "--%s must be a whole number from 1, not '%s'", flag->name, text);
        *(size_t *)member = (size_t)count;
        break;
    case CV_FLAG_TIME:
        if (cv_duration_parse(text, member, error))
            return *(uint64_t *)member > 0 ||
                   cv_fail(error, "--%s must be at least 1ms", flag->name);
        g_prefix_error(error, "--%s: ", flag->name);
        return false;
    case CV_FLAG_AMOUNT:
        return (cv_node_to_number(&node, amount) && *amount > 0 && *amount <= flag->maximum) ||
               cv_fail(error, "--%s must be a number above 0 and at most %.0f, not '%s'",
                       flag->name, flag->maximum, text);
    case CV_FLAG_TEXT:
    case CV_FLAG_LIST:
        break;
    }
    return true;
}

bool cv_flags_convert(CvFlags *flags, GError **error)
{
    for (guint i = 0; i < flags->rows->len; i++) {
        const CvFlag *flag = flags->rows->pdata[i];
        const char *text = flags->written[i] ? flags->written[i] : flag->default_text;

        if (text && !convert(flag, text, G_STRUCT_MEMBER_P(flags, flag->offset), error))
            return false;
    }
    return true;
}

/* GLib turns a switch on whatever follows its "=", so --yolo=false would approve everything. This
 * finds the last value that was written, or the first that is neither true nor false. */
static const char *find_switch_text(const GPtrArray *rows, const CvFlag *flag,
                                    char *const *arguments)
{
    g_autofree char *name = g_strconcat("--", flag->name, NULL);
    const char *text = "true";
    bool is_on = false;

    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++) {
        const char *rest = g_str_has_prefix(*arguments, name) ? *arguments + strlen(name) : NULL;
        const CvFlag *named = cv_flag_table_find(rows, *arguments);

        if (named && named->value && arguments[1])
            arguments++; /* The next word is that flag's value, whatever it looks like. */
        if (!rest || (*rest && *rest != '='))
            continue;
        text = *rest ? rest + 1 : "true";
        if (!parse_switch(flag->name, text, &is_on, NULL))
            return text;
        text = is_on ? "true" : "false";
    }
    return text;
}

static void expand_list(const CvFlag *flag, char ***values)
{
    g_auto(GStrv) written = *values;
    g_autoptr(GStrvBuilder) expanded = g_strv_builder_new();

    for (char **value = written; *value; value++)
        flag->expand(expanded, *value);
    *values = g_strv_builder_end(expanded);
}

/* GLib's FILENAME kinds keep a value as the bytes that were given, whatever the locale. */
static bool read_texts(CvFlags *flags, gboolean *is_given, char ***arguments, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, flags->rows->len + 2);

    for (guint i = 0; i < flags->rows->len; i++) {
        const CvFlag *flag = flags->rows->pdata[i];
        GOptionArg type =
            flag->kind == CV_FLAG_LIST ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_FILENAME;

        entries[i] = flag->kind == CV_FLAG_SWITCH
                         ? (GOptionEntry){flag->name, flag->short_name, .arg_data = &is_given[i]}
                         : (GOptionEntry){flag->name, flag->short_name, .arg = type,
                                          cv_flags_text(flags, i)};
    }
    entries[flags->rows->len] =
        (GOptionEntry){G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY, &flags->operands};
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, entries, NULL);
    return g_option_context_parse_strv(context, arguments, error);
}

bool cv_flags_parse(CvFlags *flags, const CvSubcommand *command, char **arguments, GError **error)
{
    flags->rows = cv_flag_table_select(command->bit);
    flags->written = g_new0(char *, flags->rows->len);

    g_auto(GStrv) copy = command->takes_offsets ? protect_offsets(arguments) : g_strdupv(arguments);
    g_autofree gboolean *is_given = g_new0(gboolean, flags->rows->len);
    g_autoptr(GError) problem = NULL;

    if (!read_texts(flags, is_given, &copy, &problem))
        return explain_error(problem, arguments[0], flags->rows, error);
    if (!flags->operands)
        flags->operands = g_new0(char *, 1);
    for (guint i = 0; i < flags->rows->len; i++) {
        const CvFlag *flag = flags->rows->pdata[i];

        if (is_given[i] && is_help(flag)) {
            cv_help_print(stdout, command, &cv_help_plain);
            return false;
        }
        if (is_given[i])
            flags->written[i] = g_strdup(find_switch_text(flags->rows, flag, arguments + 1));
        if (flag->expand && *(char ***)cv_flags_text(flags, i))
            expand_list(flag, cv_flags_text(flags, i));
    }
    return cv_flags_convert(flags, error);
}

void cv_flags_clear(CvFlags *flags)
{
    for (guint i = 0; flags->rows && i < flags->rows->len; i++) {
        if (((CvFlag *)flags->rows->pdata[i])->kind == CV_FLAG_LIST)
            g_strfreev(*(char ***)cv_flags_text(flags, i));
        else
            g_free(*(char **)cv_flags_text(flags, i));
    }
    if (flags->rows)
        g_ptr_array_unref(flags->rows);
    g_free(flags->written);
    g_strfreev(flags->operands);
}
