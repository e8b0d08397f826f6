#include "tools/mcp/keys.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "tools/mcp/lifecycle.h"
#include "tools/mcp/web.h"
#include "tools/tool.h"

static const char docker_prefix[] = "docker:";

static const char *const transport_names[] = {"streamable", "streamable-http", "http", "sse", NULL};

static const CvKey remote_keys[] = {
    {"url", &cv_shape_text, CV_KEY_REQUIRED},
    {"transport_type", CV_ONE_OF(transport_names), CV_KEY_OPTIONAL},
    {"headers", CV_MAP_OF(&cv_shape_text), CV_KEY_OPTIONAL},
    {"oauth", NULL, CV_KEY_LACKING},
    {0},
};

static const CvKey server_keys[] = {
    {"command", &cv_shape_text, CV_KEY_OPTIONAL},
    {"args", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"env", CV_MAP_OF(&cv_shape_text), CV_KEY_OPTIONAL},
    {"working_dir", &cv_shape_text, CV_KEY_OPTIONAL},
    {"remote", CV_OBJECT(remote_keys), CV_KEY_OPTIONAL},
    {"ref", &cv_shape_text, CV_KEY_OPTIONAL},
    {"config", NULL, CV_KEY_OPTIONAL},
    {"name", &cv_shape_text, CV_KEY_OPTIONAL},
    {"lifecycle", &cv_mcp_lifecycle_shape, CV_KEY_OPTIONAL},
    /* These two are for installing a command and for OAuth, neither of which covey does. */
    {"version", &cv_shape_text, CV_KEY_OPTIONAL},
    {"allow_private_ips", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {.shape = &cv_toolset_shape},
};

const CvShape cv_mcp_toolset_shape = {.kind = CV_SHAPE_OBJECT, .keys = server_keys};

const CvNode *cv_mcp_definition(const CvTeam *team, const CvNode *toolset)
{
    const char *reference = cv_node_get_text(toolset, "ref");

    if (!reference || g_str_has_prefix(reference, docker_prefix))
        return NULL;
    return cv_node_get(cv_team_get_map(team, "mcps"), reference);
}

const CvNode *cv_mcp_option(const CvTeam *team, const CvNode *toolset, const char *key)
{
    const CvNode *own = cv_node_get(toolset, key);

    return own ? own : cv_node_get(cv_mcp_definition(team, toolset), key);
}

const char *cv_mcp_docker_name(const CvTeam *team, const CvNode *toolset)
{
    const CvNode *definition = cv_mcp_definition(team, toolset);
    const char *reference = cv_node_get_text(definition ? definition : toolset, "ref");

    if (!reference || !g_str_has_prefix(reference, docker_prefix))
        return NULL;
    return reference + strlen(docker_prefix);
}

char **cv_mcp_server_names(const CvTeam *team, const CvNode *toolset)
{
    const char *command = cv_node_text(cv_mcp_option(team, toolset, "command"));
    const char *url = cv_node_get_text(cv_mcp_option(team, toolset, "remote"), "url");
    g_autofree char *program = command ? g_path_get_basename(command) : NULL;
    g_autofree char *host = url ? cv_mcp_url_host(url) : NULL;
    const char *candidates[] = {
        cv_node_text(cv_mcp_option(team, toolset, "name")),
        cv_mcp_definition(team, toolset) ? cv_node_get_text(toolset, "ref") : NULL,
        cv_mcp_docker_name(team, toolset),
        program,
        host,
        url && !host ? "remote" : NULL,
    };
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        if (!cv_text_is_blank(candidates[i]))
            g_strv_builder_add(names, candidates[i]);
    }
    return g_strv_builder_end(names);
}

static void add_server_names(GPtrArray *all, const CvTeam *team, const CvNode *toolset)
{
    if (g_strcmp0(cv_node_get_text(toolset, "type"), "mcp") != 0)
        return;

    g_auto(GStrv) names = cv_mcp_server_names(team, toolset);

    for (char **name = names; *name; name++) {
        if (!cv_names_contain(all, *name))
            g_ptr_array_add(all, g_strdup(*name));
    }
}

GPtrArray *cv_mcp_team_server_names(const CvTeam *team)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < cv_team_agent_count(team); i++) {
        const CvNode *toolsets = cv_team_agent_at(team, i)->toolsets;

        for (size_t j = 0; j < cv_node_count(toolsets); j++)
            add_server_names(all, team, cv_node_at(toolsets, j));
    }
    return all;
}

static void check_source(const CvNode *server, CvDiagnostics *diagnostics)
{
    int sources = !cv_text_is_blank(cv_node_get_text(server, "command")) +
                  (cv_node_get(server, "remote") != NULL) + (cv_node_get(server, "ref") != NULL);

    if (sources != 1)
        cv_report_error(diagnostics, server->position,
                        "an MCP server needs just one of 'command', 'remote' and 'ref'");
}

/* A path may hold a space, but a bare name followed by a space is a command line. */
static void check_command(const CvNode *command, CvDiagnostics *diagnostics)
{
    if (cv_node_text(command) &&
        g_regex_match_simple("^[\\w.-]+ +\\S", command->text, G_REGEX_RAW, 0))
        cv_report_warning(
            diagnostics, command->position,
            "'command' is one program's name, which no shell reads; put its arguments in 'args'");
}

static void check_url(const CvNode *url, CvDiagnostics *diagnostics)
{
    /* A URL that holds a variable is checked when the team is run. */
    if (!cv_node_text(url) || strstr(url->text, "${"))
        return;

    g_autofree char *host = cv_mcp_url_host(url->text);

    if (!host)
        cv_report_error(diagnostics, url->position, "'url' must start with http:// or https://");
}

static void check_docker_reference(const CvNode *reference, CvDiagnostics *diagnostics)
{
    /* The gateway would read a comma as a list, and a leading hyphen as a flag. */
    if (!g_regex_match_simple("^docker:\\w[\\w.-]*\\z", reference->text, G_REGEX_RAW, 0))
        cv_report_error(diagnostics, reference->position,
                        "'ref' must name one server of Docker's catalog, as in docker:duckduckgo");
}

static void check_server(const CvNode *server, CvDiagnostics *diagnostics)
{
    check_source(server, diagnostics);
    check_command(cv_node_get(server, "command"), diagnostics);
    check_url(cv_node_get(cv_node_get(server, "remote"), "url"), diagnostics);
}

void cv_mcp_check_toolset(const CvTeam *team, const CvNode *toolset, CvDiagnostics *diagnostics)
{
    const CvNode *reference = cv_node_get(toolset, "ref");
    g_autoptr(GPtrArray) defined = cv_node_names(cv_team_get_map(team, "mcps"));

    check_server(toolset, diagnostics);
    if (!cv_node_text(reference) || cv_mcp_definition(team, toolset))
        return;
    if (defined->len == 0 || g_str_has_prefix(reference->text, docker_prefix))
        check_docker_reference(reference, diagnostics);
    else
        cv_report_unknown(diagnostics, reference->position, "entry of 'mcps'", reference->text,
                          defined);
}

void cv_mcp_check_definitions(const CvTeam *team, CvDiagnostics *diagnostics)
{
    const CvNode *definitions = cv_team_get_map(team, "mcps");

    for (size_t i = 0; i < cv_node_count(definitions); i++) {
        const CvNode *definition = cv_node_at(definitions, i);
        const CvNode *reference = cv_node_get(definition, "ref");

        cv_schema_check(definition, &cv_mcp_toolset_shape, cv_node_key_at(definitions, i)->text,
                        diagnostics);
        check_server(definition, diagnostics);
        if (cv_node_text(reference))
            check_docker_reference(reference, diagnostics);
    }
}
