#include "tools/mcp/gateway.h"

#include <glib/gstdio.h>
#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"
#include "tools/mcp/catalog.h"

static const char secrets_name[] = "secrets";
static const char config_name[] = "config.yaml";

static bool fail_as_unknown(const json_t *registry, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *known = NULL;
    json_t *entry = NULL;

    json_object_foreach ((json_t *)registry, known, entry)
        g_ptr_array_add(names, (char *)known);

    g_autofree char *hint = cv_names_hint(names, name);

    return cv_fail(error, "Docker's catalog has no server '%s'%s", name, hint);
}

static bool check_docker(const char *name, GError **error)
{
    g_autofree char *path = g_find_program_in_path("docker");
    const char *example = strcmp(name, "duckduckgo") == 0
                              ? "command: uvx, args: [duckduckgo-mcp-server]"
                              : "command: PROGRAM, args: [ARGUMENT, ...]";

    return path || cv_fail(error,
                           "'ref: docker:%s' needs Docker with its MCP Toolkit, and there is no "
                           "'docker' on PATH; to run the server without Docker, write "
                           "{type: mcp, %s}",
                           name, example);
}

static bool append_secret(GString *lines, const json_t *secret, char **environment, GError **error)
{
    const char *name = cv_json_get_text(secret, "name");
    const char *variable = cv_json_get_text(secret, "env");
    const char *written = name && variable ? g_environ_getenv(environment, variable) : NULL;
    g_autofree char *value = g_strstrip(g_strdup(written ? written : ""));

    if (!name || !variable)
        return true;
    if (!*value)
        return cv_fail(error, "it needs %s; set that in the environment or in the toolset's 'env'",
                       variable);
    if (strpbrk(value, "\r\n"))
        return cv_fail(error, "%s holds a line break, which the gateway cannot be given", variable);
    g_string_append_printf(lines, "%s=%s\n", name, value);
    return true;
}

static bool make_folder(CvMcpGateway *gateway, GError **error)
{
    /* The runtime directory is in memory, and is emptied even if covey is killed. */
    const char *runtime = g_getenv("XDG_RUNTIME_DIR");
    const char *parent = runtime && g_access(runtime, W_OK) == 0 ? runtime : g_get_tmp_dir();
    g_autofree char *folder = g_build_filename(parent, "covey-mcp-XXXXXX", NULL);

    if (!g_mkdtemp(folder))
        return cv_fail_errno(error, "make a folder in", parent);
    gateway->folder = g_canonicalize_filename(folder, NULL);
    return true;
}

static bool add_file(const CvMcpGateway *gateway, GStrvBuilder *arguments, const char *flag,
                     const char *name, const char *content, GError **error)
{
    g_autofree char *path = g_build_filename(gateway->folder, name, NULL);

    g_strv_builder_add_many(arguments, flag, path, NULL);
    return g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static bool prepare_command(CvMcpGateway *gateway, const CvMcpSettings *settings,
                            const json_t *entry, GError **error)
{
    const json_t *secrets = json_object_get(entry, "secrets");
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(json_t) config = json_pack("{sO}", settings->docker_name, settings->docker_config);
    g_autofree char *config_text = cv_json_dump(config); /* JSON is YAML */
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();

    for (size_t i = 0; i < json_array_size(secrets); i++) {
        if (!append_secret(lines, json_array_get(secrets, i), settings->target.environment, error))
            return false;
    }
    g_strv_builder_add_many(arguments, "docker", "mcp", "gateway", "run", "--servers",
                            settings->docker_name, NULL);
    /* The gateway would fail on an address that covey could not read, and may have its own copy. */
    if (entry)
        g_strv_builder_add_many(arguments, "--catalog", cv_mcp_catalog_url(), NULL);
    if (!make_folder(gateway, error) ||
        !add_file(gateway, arguments, "--secrets", secrets_name, lines->str, error) ||
        !add_file(gateway, arguments, "--config", config_name, config_text, error))
        return false;
    gateway->target.arguments = g_strv_builder_end(arguments);
    gateway->target.environment = g_strdupv(settings->target.environment);
    return true;
}

bool cv_mcp_gateway_init(CvMcpGateway *gateway, const CvMcpSettings *settings,
                         const json_t *registry, GError **error)
{
    const json_t *entry = json_object_get(registry, settings->docker_name);
    const json_t *remote = json_object_get(entry, "remote");

    if (registry && !entry)
        return fail_as_unknown(registry, settings->docker_name, error);
    if (cv_json_text_is(entry, "type", "remote") && cv_json_get_text(remote, "url")) {
        gateway->target.kind = cv_mcp_remote_kind(cv_json_get_text(remote, "transport_type"));
        gateway->target.url = g_strdup(cv_json_get_text(remote, "url"));
        return true;
    }
    return check_docker(settings->docker_name, error) &&
           prepare_command(gateway, settings, entry, error);
}

void cv_mcp_gateway_clear(CvMcpGateway *gateway)
{
    if (gateway->folder) {
        g_autofree char *secrets = g_build_filename(gateway->folder, secrets_name, NULL);
        g_autofree char *config = g_build_filename(gateway->folder, config_name, NULL);

        g_remove(secrets);
        g_remove(config);
        g_rmdir(gateway->folder);
    }
    g_clear_pointer(&gateway->folder, g_free);
    cv_mcp_target_clear(&gateway->target);
}
