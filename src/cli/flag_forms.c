#include "cli/flag_forms.h"

#include <stdbool.h>

#include "base/path.h"

/* Split only before "AGENT=", since any other comma joins the models of an alloy. */
void cv_flag_forms_models(GStrvBuilder *values, const char *written)
{
    g_auto(GStrv) parts = g_regex_split_simple(",\\s*(?=[^=/,]+=)", written, G_REGEX_RAW, 0);

    if (parts[0])
        g_strv_builder_addv(values, (const char **)parts);
    else
        g_strv_builder_add(values, written);
}

void cv_flag_forms_env_files(GStrvBuilder *values, const char *written)
{
    g_auto(GStrv) parts = g_strsplit(written, ",", 0);

    if (parts[0] && !g_file_test(written, G_FILE_TEST_EXISTS))
        g_strv_builder_addv(values, (const char **)parts);
    else
        g_strv_builder_add(values, written);
}

/* As with `add_prompt_files`, use the nearest file upwards, or else the one in the home folder. */
void cv_flag_forms_prompt_file(GStrvBuilder *values, const char *written)
{
    g_autofree char *present = g_get_current_dir();
    g_autofree char *above = cv_path_find_above(present, written, G_FILE_TEST_IS_REGULAR);
    g_autofree char *path = cv_path_absolute(above ? above : g_get_home_dir(), written);
    bool is_elsewhere =
        !g_file_test(written, G_FILE_TEST_EXISTS) && g_file_test(path, G_FILE_TEST_IS_REGULAR);

    g_strv_builder_add(values, is_elsewhere ? path : written);
}
