#include "harness/keys.h"

#include <string.h>

#include "base/environment.h"
#include "base/file.h"
#include "model/keys.h"

enum {
    MAX_SETTINGS_BYTES = 8 * 1024 * 1024
};

static void grant(CvLaunch *launch, const char *name)
{
    cv_launch_set_own_variable(launch, name, g_getenv(name));
}

static char *provider_of(const char *model)
{
    const char *slash = model ? strchr(model, '/') : NULL;

    return slash ? g_strndup(model, (size_t)(slash - model)) : NULL;
}

void cv_launch_grant_keys(CvLaunch *launch, const char *provider)
{
    g_autoptr(GPtrArray) names = cv_model_keys_of(provider);

    for (guint i = 0; i < names->len; i++)
        grant(launch, names->pdata[i]);
}

void cv_launch_grant_model_keys(CvLaunch *launch, const char *model)
{
    g_autofree char *provider = provider_of(model);

    cv_launch_grant_keys(launch, provider);
}

void cv_launch_grant_named_keys(CvLaunch *launch, const char *settings)
{
    g_auto(GStrv) names = cv_environment_withheld();

    for (char **name = names; settings && *name; name++) {
        g_autofree char *word = g_strdup_printf("\\b\\Q%s\\E\\b", *name);

        if (g_getenv(*name) && g_regex_match_simple(word, settings, G_REGEX_RAW, 0))
            grant(launch, *name);
    }
}

void cv_launch_grant_keys_named_in(CvLaunch *launch, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GString) settings = cv_file_read(path, MAX_SETTINGS_BYTES, NULL);

    cv_launch_grant_named_keys(launch, settings ? settings->str : NULL);
}

void cv_harness_withhold_model_keys(const char *model)
{
    g_autofree char *provider = provider_of(model);
    g_autoptr(GPtrArray) names = cv_model_keys_of(provider);

    for (guint i = 0; i < names->len; i++)
        cv_environment_withhold(names->pdata[i]);
}
