#include "cli/run/kept_flags.h"

#include <string.h>

#include "core/value_codec.h"

/* The name of a scripted model is a path. */
static json_t *save_model(const char *value)
{
    g_auto(GStrv) parts = g_regex_split_simple("^((?:[^=/]*=)?scripted/)", value, G_REGEX_RAW, 0);
    g_autofree char *script =
        g_strv_length(parts) == 3 ? g_canonicalize_filename(parts[2], NULL) : NULL;
    g_autofree char *absolute = script ? g_strconcat(parts[1], script, NULL) : NULL;

    return cv_json_text(absolute ? absolute : value);
}

static json_t *save_value(const CvFlag *flag, const char *value)
{
    if (strcmp(flag->name, "model") == 0)
        return save_model(value);

    bool is_path = g_strcmp0(flag->value, "FILE") == 0 || g_strcmp0(flag->value, "DIR") == 0;
    g_autofree char *absolute = is_path ? g_canonicalize_filename(value, NULL) : NULL;

    return cv_json_text(absolute ? absolute : value);
}

json_t *cv_kept_flags_save(const CvFlags *flags)
{
    json_t *saved = json_object();

    for (guint i = 0; i < flags->rows->len; i++) {
        const CvFlag *flag = flags->rows->pdata[i];
        void *text = cv_flags_text(flags, i);
        char **values =
            flag->kind == CV_FLAG_LIST ? *(char ***)text : (char *[]){*(char **)text, NULL};
        g_autoptr(json_t) list = json_array();

        for (; flag->is_kept && values && *values; values++)
            json_array_append_new(list, save_value(flag, *values));
        if (json_array_size(list) > 0)
            json_object_set(saved, flag->name, list);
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

bool cv_kept_flags_inherit(CvFlags *flags, const json_t *saved, GError **error)
{
    for (guint i = 0; i < flags->rows->len; i++) {
        const CvFlag *flag = flags->rows->pdata[i];
        const json_t *list = flag->is_kept ? json_object_get(saved, flag->name) : NULL;
        void *text = cv_flags_text(flags, i);

        if (list && flag->kind == CV_FLAG_LIST)
            inherit_list(text, list);
        else if (list && !*(char **)text)
            *(char **)text = g_strdup(json_string_value(json_array_get(list, 0)));
    }
    return cv_flags_convert(flags, error);
}
