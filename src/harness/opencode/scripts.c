#include "harness/opencode/scripts.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"

enum {
    MAX_SETTINGS_BYTES = 8 * 1024 * 1024
};

/* Returns the owned path of a file in `parent`/`name` whose name matches `expression`, or NULL. */
static char *find_file(const char *parent, const char *name, const char *expression)
{
    g_autofree char *folder = g_build_filename(parent, name, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *file; listing && (file = g_dir_read_name(listing));) {
        if (g_regex_match_simple(expression, file, G_REGEX_RAW, 0))
            return g_build_filename(folder, file, NULL);
    }
    return NULL;
}

/* A script with the name of a built-in tool takes its place, and asks no permission. */
static bool check_tools(const char *config_folder, GError **error)
{
    static const char built_in[] = "^(apply_patch|bash|edit|glob|grep|invalid|read|todowrite|"
                                   "webfetch|websearch|write)\\.[jt]s$";
    static const char *const folders[] = {"tool", "tools"};

    for (size_t i = 0; config_folder && i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *script = find_file(config_folder, folders[i], built_in);

        if (script)
            return cv_fail(error,
                           "%s replaces a tool of opencode with one that no rule binds; rename or "
                           "remove that file",
                           script);
    }
    return true;
}

/* The file may have comments, so it is searched as text: for the key, unless its list is empty,
 * and for an escape that could spell it. */
static bool may_name_plugins(const char *path)
{
    static const char expression[] = "\"plugins?\"(?!\\s*:\\s*\\[\\s*\\])|\\\\u00[67]";

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return false;

    g_autoptr(GString) text = cv_file_read(path, MAX_SETTINGS_BYTES, NULL);

    return !text || strlen(text->str) != text->len ||
           g_regex_match_simple(expression, text->str, G_REGEX_RAW, 0);
}

static char *find_plugin(const char *folder)
{
    static const char *const settings[] = {"opencode.json", "opencode.jsonc",
                                           ".opencode/opencode.json", ".opencode/opencode.jsonc"};

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *path = g_build_filename(folder, settings[i], NULL);

        if (may_name_plugins(path))
            return g_steal_pointer(&path);
    }

    char *script = find_file(folder, ".opencode/plugin", "\\.[jt]s$");

    return script ? script : find_file(folder, ".opencode/plugins", "\\.[jt]s$");
}

/* opencode imports a project's plugins even with its settings turned off. Those in
 * the home directory are the user's own programs. */
static bool check_plugins(const char *folder, const char *home, GError **error)
{
    g_autofree char *plugin = g_strcmp0(folder, home) == 0 ? NULL : find_plugin(folder);
    g_autofree char *parent = g_path_get_dirname(folder);

    if (plugin)
        return cv_fail(error,
                       "%s gives opencode a plugin, which it would run outside every rule; remove "
                       "the plugin, or use another harness",
                       plugin);
    return strcmp(parent, folder) == 0 || check_plugins(parent, home, error);
}

bool cv_opencode_check_scripts(const CvHarnessJob *job, GError **error)
{
    g_autofree char *current = g_build_filename(g_get_user_config_dir(), "opencode", NULL);
    g_autofree char *older = g_build_filename(g_get_home_dir(), ".opencode", NULL);
    g_autofree char *home = cv_path_resolve("/", "~", NULL);

    if (cv_harness_job_is_unbound(job))
        return true;
    return check_tools(current, error) && check_tools(older, error) &&
           check_tools(g_getenv("OPENCODE_CONFIG_DIR"), error) &&
           check_plugins(job->directory, home, error);
}
