#include "cli/run/kept_flags.h"

#include <string.h>

#include "cli/flags.h"
#include "core/value_codec.h"

/* The others, like every flag with no value, say how one run is shown or what it is told. */
static bool is_kept(const GOptionEntry *flag)
{
    static const char *const of_one_run[] = {"session",   "attach",   "each", "listen",
                                             "tool-name", "log-file", NULL};

    return flag->arg != G_OPTION_ARG_NONE && !g_strv_contains(of_one_run, flag->long_name);
}

/* The name of a scripted model is a path. */
static json_t *save_model(const char *value)
{
    g_auto(GStrv) parts = g_regex_split_simple("^((?:[^=/]*=)?scripted/)", value, G_REGEX_RAW, 0);
    g_autofree char *script =
        g_strv_length(parts) == 3 ? g_canonicalize_filename(parts[2], NULL) : NULL;
    g_autofree char *absolute = script ? g_strconcat(parts[1], script, NULL) : NULL;

    return cv_json_text(absolute ? absolute : value);
}

static json_t *save_value(const GOptionEntry *flag, const char *value)
{
    if (strcmp(flag->long_name, "model") == 0)
        return save_model(value);

    bool is_path = g_strcmp0(flag->arg_description, "FILE") == 0 ||
                   g_strcmp0(flag->arg_description, "DIR") == 0;
    g_autofree char *absolute = is_path ? g_canonicalize_filename(value, NULL) : NULL;

    return cv_json_text(absolute ? absolute : value);
}

json_t *cv_kept_flags_save(CvRunOptions *options)
{
    g_autofree GOptionEntry *flags = cv_run_options_flags(options);
    json_t *saved = json_object();

    for (const GOptionEntry *flag = flags; flag->long_name; flag++) {
        char *value = flag->arg == CV_FLAG_VALUE ? *(char **)flag->arg_data : NULL;
        char **values = flag->arg == CV_FLAG_VALUES ? *(char ***)flag->arg_data : NULL;
        g_autoptr(json_t) list = json_array();

        if (value)
            json_array_append_new(list, save_value(flag, value));
        for (; values && *values; values++)
            json_array_append_new(list, save_value(flag, *values));
        if (is_kept(flag) && json_array_size(list) > 0)
            json_object_set(saved, flag->long_name, list);
    }
    return saved;
}

static void add_model(json_t *saved, const char *agent, const char *model)
{
    if (!json_object_get(saved, "model"))
        json_object_set_new(saved, "model", json_array());
    json_array_append_new(json_object_get(saved, "model"), json_sprintf("%s=%s", agent, model));
}

static void set_number(json_t *saved, const char *flag, const json_t *number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (json_is_number(number))
        json_object_set_new(saved, flag,
                            json_pack("[s]", g_ascii_formatd(text, sizeof text, "%.15g",
                                                             json_number_value(number))));
}

void cv_kept_flags_add_setting(json_t *saved, const json_t *setting)
{
    const json_t *safety = json_object_get(setting, "safety");
    const char *model = cv_json_get_text(setting, "model");

    if (json_is_string(safety))
        json_object_set_new(saved, "safety", json_pack("[O]", safety));
    else if (safety)
        json_object_set_new(saved, "safety", json_pack("[s]", "default"));
    if (model)
        add_model(saved, cv_member_text(setting, "agent"), model);
    set_number(saved, "max-cost", json_object_get(setting, "max_cost"));
    set_number(saved, "max-tokens", json_object_get(setting, "max_tokens"));
}

static void inherit_list(char ***given, const json_t *saved)
{
    g_autoptr(GStrvBuilder) joined = g_strv_builder_new();
    g_auto(GStrv) own = *given ? *given : g_new0(char *, 1);

    for (size_t i = 0; i < json_array_size(saved); i++) {
        const char *value = json_string_value(json_array_get(saved, i));

        if (value && !g_strv_contains((const char *const *)own, value))
            g_strv_builder_add(joined, value);
    }
    g_strv_builder_addv(joined, (const char **)own);
    *given = g_strv_builder_end(joined);
}

bool cv_kept_flags_inherit(CvRunOptions *options, const json_t *saved, GError **error)
{
    g_autofree GOptionEntry *flags = cv_run_options_flags(options);

    for (const GOptionEntry *flag = flags; flag->long_name; flag++) {
        const json_t *list = is_kept(flag) ? json_object_get(saved, flag->long_name) : NULL;
        char **value = flag->arg_data;

        if (list && flag->arg == CV_FLAG_VALUES)
            inherit_list(flag->arg_data, list);
        else if (list && !*value)
            *value = g_strdup(json_string_value(json_array_get(list, 0)));
    }
    return cv_run_options_parse_values(options, error);
}
