#include "cli/setup/rule_lint.h"

#include <string.h>

#include "base/names.h"
#include "cli/setup/catalog.h"
#include "policy/glob.h"
#include "tools/declared.h"
#include "tools/mcp/keys.h"

/* This describes a tool that rules may name. The texts are borrowed. */
typedef struct {
    const char *name;
    GPtrArray *arguments;
} KnownTool;

/* The harnesses use these names for tools that rules know by covey's names. */
static const char *const foreign_names[] = {"bash", "edit", "glob", "grep", "read", "write"};

static void clear_known_tool(void *tool)
{
    g_ptr_array_unref(((KnownTool *)tool)->arguments);
}

static void add_declared(const char *name, const CvNode *arguments, void *known)
{
    g_array_append_vals(known, &(KnownTool){name, cv_node_names(arguments)}, 1);
}

static void add_built_in(GArray *known, const CvTool *tool, CvVerdict verdict)
{
    GPtrArray *arguments = g_ptr_array_new();

    for (const CvParameter *parameter = tool->parameters; parameter->name; parameter++)
        g_ptr_array_add(arguments, (char *)parameter->name);
    if (tool->access == CV_ACCESS_SHELL && verdict == CV_VERDICT_ALLOW)
        g_ptr_array_add(arguments, (char *)CV_READS_KEY);
    g_array_append_vals(known, &(KnownTool){tool->name, arguments}, 1);
}

/* Returns an owned array of covey's own tools, and the team's scripts and APIs. */
static GArray *list_known_tools(const CvTeam *team, CvVerdict verdict)
{
    g_autoptr(GPtrArray) built_in = cv_catalog_tools();
    GArray *known = g_array_new(FALSE, FALSE, sizeof(KnownTool));

    g_array_set_clear_func(known, clear_known_tool);
    for (guint i = 0; i < built_in->len; i++)
        add_built_in(known, built_in->pdata[i], verdict);
    for (size_t i = 0; i < cv_team_agent_count(team); i++) {
        const CvNode *toolsets = cv_team_agent_at(team, i)->toolsets;

        for (size_t j = 0; j < cv_node_count(toolsets); j++)
            cv_declared_each(cv_node_at(toolsets, j), add_declared, known);
    }
    return known;
}

/* Returns the owned reason why the condition can never hold, or NULL. */
static char *find_stray_argument(const CvCondition *condition, const KnownTool *tool)
{
    for (guint i = 0; i < tool->arguments->len; i++) {
        if (cv_rule_key_names(condition->key, tool->arguments->pdata[i]))
            return NULL;
    }

    g_autofree char *hint = cv_names_hint(tool->arguments, condition->key);

    return g_strdup_printf("%s has no argument '%s'%s", tool->name, condition->key, hint);
}

/* A name far from every known one may well belong to a toolset or a harness. */
static char *find_stray_name(const CvRule *rule, GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        if (cv_glob_matches(rule->tool, names->pdata[i]))
            return NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_names); i++) {
        if (g_ascii_strcasecmp(rule->tool, foreign_names[i]) == 0)
            return g_strdup("rules use covey's names, such as shell, read_file and write_file");
    }

    const char *nearest = cv_names_nearest(names, rule->tool);

    return nearest ? g_strdup_printf("covey has no such tool; did you mean '%s'?", nearest) : NULL;
}

/* Returns the owned reason why the rule will never match, or NULL. With a reason, `is_certain` is
 * false if the rule might be meant for a tool that the team runs without. */
static char *find_mistake(const CvRule *rule, const CvTeam *team, CvVerdict verdict,
                          bool *is_certain)
{
    g_autoptr(GArray) tools = list_known_tools(team, verdict);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    char *mistake = NULL;

    for (guint i = 0; i < tools->len; i++) {
        const KnownTool *tool = &g_array_index(tools, KnownTool, i);

        g_ptr_array_add(names, (char *)tool->name);
        if (strcmp(rule->tool, tool->name) != 0)
            continue;
        /* Several tools may have the name, and the rule need only fit one of them. */
        g_clear_pointer(&mistake, g_free);
        for (guint j = 0; !mistake && j < rule->conditions->len; j++)
            mistake = find_stray_argument(&g_array_index(rule->conditions, CvCondition, j), tool);
        if (!mistake)
            return NULL;
    }
    *is_certain = mistake != NULL;
    return mistake ? mistake : find_stray_name(rule, names);
}

/* Returns the owned reason why an "mcp:" rule will never match, or NULL. */
static char *find_server_mistake(const CvRule *rule, const GPtrArray *servers)
{
    g_auto(GStrv) parts = g_strsplit(rule->tool, ":", 3);

    if (!parts[2] && !strchr(parts[1], '*'))
        return g_strdup_printf("write mcp:SERVER:TOOL, or mcp:%s:* for all its tools", parts[1]);
    if (!cv_glob_check(parts[1], NULL) || strchr(parts[1], '*'))
        return NULL;
    for (guint i = 0; i < servers->len; i++) {
        if (cv_glob_matches(parts[1], servers->pdata[i]))
            return NULL;
    }

    g_autofree char *hint = cv_names_hint(servers, parts[1]);

    return g_strdup_printf("the team has no MCP server '%s'%s", parts[1], hint);
}

static bool is_tool_of(const CvNode *toolset, const char *name)
{
    for (const CvToolsetType *const *type = cv_catalog_toolsets(); *type; type++) {
        if (g_strcmp0((*type)->name, cv_node_get_text(toolset, "type")) != 0)
            continue;
        for (const CvTool *const *tool = (*type)->tools; tool && *tool; tool++) {
            if (strcmp((*tool)->name, name) == 0)
                return true;
        }
    }
    return false;
}

static bool team_has_built_in(const CvTeam *team, const char *name)
{
    for (size_t i = 0; i < cv_team_agent_count(team); i++) {
        const CvNode *toolsets = cv_team_agent_at(team, i)->toolsets;

        for (size_t j = 0; j < cv_node_count(toolsets); j++) {
            if (is_tool_of(cv_node_at(toolsets, j), name))
                return true;
        }
    }
    return false;
}

/* A mistake in an allow rule only denies too much. In another rule it would leave a hole. */
void cv_rule_lint_report(const CvRule *rule, const CvTeam *team, CvVerdict verdict,
                         CvPosition position, CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) servers = cv_mcp_team_server_names(team);
    bool names_server = g_str_has_prefix(rule->tool, "mcp:");
    bool is_certain = names_server && servers->len > 0;
    g_autofree char *mistake = names_server ? find_server_mistake(rule, servers)
                                            : find_mistake(rule, team, verdict, &is_certain);
    bool is_flag = position.line == 0;

    /* The names of a server's tools are known only once the server runs. */
    if (mistake && !names_server && servers->len > 0 && !team_has_built_in(team, rule->tool))
        cv_report_warning(diagnostics, position, "rule '%s' can match only an MCP tool: %s",
                          rule->text, mistake);
    else if (mistake && verdict != CV_VERDICT_ALLOW && (is_certain || is_flag))
        cv_report_error(diagnostics, position, "rule '%s' never matches: %s", rule->text, mistake);
    else if (mistake)
        cv_report_warning(diagnostics, position, "rule '%s' never matches: %s", rule->text,
                          mistake);
    if (g_regex_match_simple("^shell:cmd=[\\w-]+:\\*$", rule->text, G_REGEX_RAW, 0))
        cv_report_warning(diagnostics, position,
                          "rule '%s' looks for a colon; for any arguments, end it with ' *'",
                          rule->text);
}
