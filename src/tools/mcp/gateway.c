#include "tools/mcp/gateway.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"
#include "config/user_settings.h"
#include "model/keys.h"
#include "os/os.h"
#include "tools/mcp/catalog.h"
#include "tools/mcp/web.h"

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

/* Returns the owned value. A model key is in `environment` only if the toolset's `env` names it. */
static char *read_secret(const char *variable, char **environment, GError **error)
{
    const char *written = g_environ_getenv(environment, variable);
    g_autoptr(GPtrArray) model_keys = cv_model_keys_of(NULL);

    /* No child inherits the user's .env, but it is where Docker Agent keeps these secrets. */
    if (!written && cv_user_settings_gave_variable(variable) &&
        !cv_names_contain(model_keys, variable))
        written = g_getenv(variable);
    if (cv_text_is_blank(written)) {
        cv_fail(error, "it needs %s; set that in %sthe toolset's 'env'", variable,
                cv_text_is_blank(g_getenv(variable)) ? "the environment or in " : "");
        return NULL;
    }

    g_autofree char *value = g_strstrip(g_strdup(written));

    if (!strpbrk(value, "\r\n"))
        return g_steal_pointer(&value);
    cv_fail(error, "%s holds a line break, which the server cannot be given", variable);
    return NULL;
}

static bool append_secret(GString *lines, const json_t *secret, char **environment, GError **error)
{
    const char *name = cv_json_get_text(secret, "name");
    const char *variable = cv_json_get_text(secret, "env");

    if (!name || !variable)
        return true;

    g_autofree char *value = read_secret(variable, environment, error);

    if (value)
        g_string_append_printf(lines, "%s=%s\n", name, value);
    return value != NULL;
}

typedef struct {
    const json_t *secrets;
    char **environment;
    GError *error;
} Expansion;

/* As in the gateway, a variable that is not one of the entry's secrets is empty. */
static gboolean expand_secret(const GMatchInfo *match, GString *out, void *user)
{
    Expansion *expansion = user;
    g_autofree char *variable = g_match_info_fetch(match, 1);

    for (size_t i = 0; i < json_array_size(expansion->secrets); i++) {
        if (!cv_json_text_is(json_array_get(expansion->secrets, i), "env", variable))
            continue;

        g_autofree char *value = read_secret(variable, expansion->environment, &expansion->error);

        g_string_append(out, value ? value : "");
        break;
    }
    return expansion->error != NULL;
}

static bool add_headers(CvMcpTarget *target, const json_t *entry, char **environment,
                        GError **error)
{
    g_autoptr(GRegex) variable = g_regex_new("\\$(?|\\{(\\w+)\\}|(\\w+))", 0, 0, NULL);
    Expansion expansion = {json_object_get(entry, "secrets"), environment, NULL};
    json_t *headers = json_object_get(json_object_get(entry, "remote"), "headers");
    const char *name = NULL;
    const json_t *written = NULL;

    target->headers = g_ptr_array_new_with_free_func(g_free);
    json_object_foreach (headers, name, written) {
        const char *text = json_is_string(written) ? json_string_value(written) : "";
        g_autofree char *value =
            g_regex_replace_eval(variable, text, -1, 0, 0, expand_secret, &expansion, NULL);

        if (expansion.error) {
            g_propagate_error(error, expansion.error);
            return false;
        }
        /* The transport knows which replies it can read. */
        if (!*value || g_ascii_strcasecmp(name, "Accept") == 0)
            continue;
        if (!g_regex_match_simple("^[\\w-]+\\z", name, G_REGEX_RAW, 0) ||
            !cv_mcp_is_header_value(value))
            return cv_fail(error, "its entry in Docker's catalog has a malformed header");
        g_ptr_array_add(target->headers, g_strconcat(name, ": ", value, NULL));
    }
    return true;
}

/* `*file` may be set even if it fails. */
static bool make_file(FILE **file, const char *content, GError **error)
{
    int descriptor = cv_os_memory_file("covey-mcp");

    *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!*file || fchmod(descriptor, S_IRUSR | S_IWUSR) != 0 || fputs(content, *file) == EOF ||
        fflush(*file) != 0)
        return cv_fail_errno(error, "make", "a file for the gateway");
    return true;
}

static bool make_files(CvMcpGateway *gateway, const CvMcpSettings *settings, const json_t *entry,
                       GError **error)
{
    const json_t *secrets = json_object_get(entry, "secrets");
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(json_t) config = json_pack("{sO}", settings->docker_name, settings->docker_config);
    g_autofree char *config_text = cv_json_dump(config); /* JSON is YAML */

    for (size_t i = 0; i < json_array_size(secrets); i++) {
        if (!append_secret(lines, json_array_get(secrets, i), settings->target.environment, error))
            return false;
    }
    return make_file(&gateway->secrets, lines->str, error) &&
           make_file(&gateway->config, config_text, error);
}

/* /dev/fd/N would not do, as `docker` need not pass a descriptor on to the gateway. */
static char *path_of(FILE *file)
{
    return cv_os_descriptor_path(getpid(), fileno(file));
}

static char **make_command(const CvMcpGateway *gateway, const char *name, bool has_catalog)
{
    g_autofree char *secrets = path_of(gateway->secrets);
    g_autofree char *config = path_of(gateway->config);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();

    g_strv_builder_add_many(arguments, "docker", "mcp", "gateway", "run", "--servers", name, NULL);
    /* The gateway would fail on an address that covey could not read, and may have its own copy. */
    if (has_catalog)
        g_strv_builder_add_many(arguments, "--catalog", cv_mcp_catalog_url(), NULL);
    g_strv_builder_add_many(arguments, "--secrets", secrets, "--config", config, NULL);
    return g_strv_builder_end(arguments);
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
        return add_headers(&gateway->target, entry, settings->target.environment, error);
    }
    if (!check_docker(settings->docker_name, error) || !make_files(gateway, settings, entry, error))
        return false;
    gateway->target.arguments = make_command(gateway, settings->docker_name, registry != NULL);
    gateway->target.environment = g_strdupv(settings->target.environment);
    return true;
}

void cv_mcp_gateway_clear(CvMcpGateway *gateway)
{
    g_clear_pointer(&gateway->secrets, fclose);
    g_clear_pointer(&gateway->config, fclose);
    cv_mcp_target_clear(&gateway->target);
}
