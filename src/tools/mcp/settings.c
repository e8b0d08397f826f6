#include "tools/mcp/settings.h"

#include "config/expand.h"
#include "config/variables.h"
#include "tools/mcp/keys.h"
#include "tools/mcp/web.h"

static const CvNode *option(const CvToolsetSetup *setup, const char *key)
{
    return cv_mcp_option(setup->agent->team, setup->options, key);
}

/* A toolset's variables are set over those of its definition, one by one. */
static char **make_environment(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    const CvNode *own = cv_node_get(setup->options, "env");
    const CvNode *shared =
        cv_node_get(cv_mcp_definition(setup->agent->team, setup->options), "env");
    g_auto(GStrv) overrides =
        cv_variables_environment(own, CV_SYNTAX_SHELL, setup->directory, diagnostics);
    char **environment =
        cv_variables_environment(shared, CV_SYNTAX_SHELL, setup->directory, diagnostics);

    for (size_t i = 0; i < cv_node_count(own); i++) {
        const char *name = cv_node_key_at(own, i)->text;
        const char *value = g_environ_getenv(overrides, name);

        if (value)
            environment = g_environ_setenv(environment, name, value, TRUE);
    }
    return environment;
}

static char **make_arguments(const char *command, const CvNode *list)
{
    g_autoptr(GPtrArray) rest = cv_node_names(list);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();

    g_strv_builder_add(arguments, command);
    for (guint i = 0; i < rest->len; i++)
        g_strv_builder_add(arguments, rest->pdata[i]);
    return g_strv_builder_end(arguments);
}

static void read_remote(CvMcpTarget *target, const CvNode *remote, CvDiagnostics *diagnostics)
{
    const CvNode *url = cv_node_get(remote, "url");

    target->kind = cv_mcp_remote_kind(cv_node_get_text(remote, "transport_type"));
    target->url = g_strstrip(cv_expand_template(url->text));
    target->headers = g_ptr_array_new_with_free_func(g_free);
    cv_variables_add_headers(target->headers, cv_node_get(remote, "headers"), diagnostics);

    g_autofree char *host = cv_mcp_url_host(target->url);

    if (!host)
        cv_report_error(diagnostics, url->position,
                        "with its variables filled in, 'url' is no http:// or https:// address");
}

/* Returns the entries as an object, so that their order does not matter. */
static json_t *as_set(char *const *entries, size_t count)
{
    json_t *set = json_object();

    for (size_t i = 0; i < count; i++)
        json_object_set_new_nocheck(set, entries[i], json_null());
    return set;
}

static json_t *as_list(char *const *entries)
{
    json_t *list = json_array();

    for (; entries && *entries; entries++)
        json_array_append_new(list, cv_json_text(*entries));
    return list;
}

static char *make_identity(const CvMcpSettings *settings, const CvNode *lifecycle)
{
    const CvMcpTarget *target = &settings->target;
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);

    /* A variable may be any bytes, which JSON cannot hold. */
    for (char **variable = target->environment; *variable; variable++)
        g_ptr_array_add(entries, g_strescape(*variable, NULL));
    for (guint i = 0; target->headers && i < target->headers->len; i++)
        g_ptr_array_add(entries, g_strescape(target->headers->pdata[i], NULL));

    g_autoptr(json_t) identity =
        json_pack("[i o o o s? O o]", target->kind, as_list(target->arguments),
                  as_set((char **)entries->pdata, entries->len), cv_json_text(target->url),
                  settings->docker_name, settings->docker_config, cv_node_to_json(lifecycle));

    /* cv_json_dump would not do, as it keeps the order of keys. */
    return json_dumps(identity, JSON_SORT_KEYS);
}

void cv_mcp_settings_init(CvMcpSettings *settings, const CvToolsetSetup *setup,
                          CvDiagnostics *diagnostics)
{
    const char *command = cv_node_text(option(setup, "command"));
    const CvNode *directory = option(setup, "working_dir");

    *settings = (CvMcpSettings){
        .target.environment = make_environment(setup, diagnostics),
        .docker_name = cv_mcp_docker_name(setup->agent->team, setup->options),
        .docker_config = cv_node_to_json(option(setup, "config")),
        .working_directory = directory
                                 ? cv_expand(directory->text, directory->position, diagnostics)
                                 : g_strdup("."),
        .lifecycle = cv_mcp_lifecycle_read(option(setup, "lifecycle")),
    };
    if (option(setup, "remote"))
        read_remote(&settings->target, option(setup, "remote"), diagnostics);
    else if (command)
        settings->target.arguments = make_arguments(command, option(setup, "args"));
    settings->identity = make_identity(settings, option(setup, "lifecycle"));
}

void cv_mcp_settings_clear(CvMcpSettings *settings)
{
    cv_mcp_target_clear(&settings->target);
    json_decref(settings->docker_config);
    g_free(settings->working_directory);
    g_free(settings->identity);
}
