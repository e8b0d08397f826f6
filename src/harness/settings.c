#include "harness/settings.h"

#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

enum {
    MAX_FILE_BYTES = 1024 * 1024
};

json_t *cv_settings_read(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return json_object();

    g_autoptr(GString) content = cv_file_read(path, MAX_FILE_BYTES, NULL);

    if (!content)
        return NULL;
    cv_file_drop_byte_order_mark(content);
    return cv_text_is_blank(content->str) ? json_object()
                                          : cv_json_parse(content->str, content->len, NULL);
}

static char *find_risk_in(const char *path, const char *const *harmless)
{
    g_autoptr(json_t) settings = cv_settings_read(path);
    const char *key = NULL;
    const json_t *value = NULL;

    /* The CLI's parser may accept more than covey's. */
    if (!settings)
        return g_strdup_printf("%s, which covey cannot read as JSON", path);
    json_object_foreach (settings, key, value) {
        if (!g_strv_contains(harmless, key))
            return g_strdup_printf("'%s' in %s", key, path);
    }
    return NULL;
}

char *cv_settings_find_risk(const char *directory, const char *name, const char *const *harmless)
{
    g_autofree char *home = cv_path_resolve("/", "~", NULL);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(directory);
    char *risk = g_strcmp0(directory, home) == 0 ? NULL : find_risk_in(path, harmless);

    if (risk || strcmp(parent, directory) == 0)
        return risk;
    return cv_settings_find_risk(parent, name, harmless);
}
