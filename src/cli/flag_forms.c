#include "cli/flag_forms.h"

#include <string.h>

#include "base/error.h"
#include "base/path.h"

/* GLib turns a switch on whatever follows its "=", so --yolo=false would approve everything. */
static bool apply_switch(char *const *arguments, const GOptionEntry *flag, GError **error)
{
    g_autofree char *name = g_strconcat("--", flag->long_name, NULL);
    gboolean *is_on = flag->arg_data;

    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++) {
        const char *rest = g_str_has_prefix(*arguments, name) ? *arguments + strlen(name) : NULL;

        if (!rest || (*rest && *rest != '='))
            continue;
        *is_on =
            g_regex_match_simple("^(=(1|t|true))?\\z", rest, G_REGEX_CASELESS | G_REGEX_RAW, 0);
        if (!*is_on &&
            !g_regex_match_simple("^=(0|f|false)\\z", rest, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return cv_fail(error, "%s takes true or false, not '%s'", name, rest + 1);
    }
    return true;
}

/* Only before "AGENT=", since any other comma joins the models of an alloy. */
static void add_models(GStrvBuilder *values, const char *written)
{
    g_auto(GStrv) parts = g_regex_split_simple(",\\s*(?=[^=/,]+=)", written, G_REGEX_RAW, 0);

    if (parts[0])
        g_strv_builder_addv(values, (const char **)parts);
    else
        g_strv_builder_add(values, written);
}

static void add_env_files(GStrvBuilder *values, const char *written)
{
    g_auto(GStrv) parts = g_strsplit(written, ",", 0);

    if (parts[0] && !g_file_test(written, G_FILE_TEST_EXISTS))
        g_strv_builder_addv(values, (const char **)parts);
    else
        g_strv_builder_add(values, written);
}

/* As for `add_prompt_files`, it is the nearest one upwards, or else that in the home folder. */
static void add_prompt_file(GStrvBuilder *values, const char *written)
{
    g_autofree char *present = g_get_current_dir();
    g_autofree char *above = cv_path_find_above(present, written, G_FILE_TEST_IS_REGULAR);
    g_autofree char *path = cv_path_absolute(above ? above : g_get_home_dir(), written);
    bool is_elsewhere =
        !g_file_test(written, G_FILE_TEST_EXISTS) && g_file_test(path, G_FILE_TEST_IS_REGULAR);

    g_strv_builder_add(values, is_elsewhere ? path : written);
}

static void rewrite_values(char ***values, void (*add)(GStrvBuilder *, const char *))
{
    g_auto(GStrv) written = *values;
    g_autoptr(GStrvBuilder) rewritten = g_strv_builder_new();

    if (!written)
        return;
    for (char **value = written; *value; value++)
        add(rewritten, *value);
    *values = g_strv_builder_end(rewritten);
}

bool cv_flag_forms_apply(char *const *arguments, const GOptionEntry *flags, GError **error)
{
    for (const GOptionEntry *flag = flags; flag->long_name; flag++) {
        if (flag->arg == G_OPTION_ARG_NONE && !apply_switch(arguments, flag, error))
            return false;
        if (flag->arg != G_OPTION_ARG_FILENAME_ARRAY)
            continue;
        if (strcmp(flag->long_name, "model") == 0)
            rewrite_values(flag->arg_data, add_models);
        else if (strcmp(flag->long_name, "env-from-file") == 0)
            rewrite_values(flag->arg_data, add_env_files);
        else if (strcmp(flag->long_name, "prompt-file") == 0)
            rewrite_values(flag->arg_data, add_prompt_file);
    }
    return true;
}
