#include "tools/mcp/toolset.h"

#include "tools/mcp/call.h"
#include "tools/mcp/definition.h"
#include "tools/mcp/keys.h"
#include "tools/mcp/pool.h"

typedef struct {
    CvMcpSettings settings;
    char **server_names;
    char *title;
    const char *prefix; /* or NULL */

    json_t *offer;    /* the offer from which `tools` was made */
    GPtrArray *tools; /* borrowed from `known` */
    char *remark;     /* about the offer, or NULL */

    /* Calls and records borrow tools, so a tool stays here even after its server withdraws it. */
    GHashTable *known; /* by definition */
} Toolset;

static void start_call(CvInvocation *invocation)
{
    const Toolset *toolset = invocation->state;

    cv_mcp_call_start(invocation, cv_mcp_pool_get(invocation->context, &toolset->settings),
                      toolset->title, toolset->settings.lifecycle.call_timeout_ms);
}

static void add_tool(Toolset *toolset, const json_t *definition)
{
    g_autofree char *key = cv_json_dump(definition);
    CvTool *tool = g_hash_table_lookup(toolset->known, key);

    if (!tool) {
        tool = cv_mcp_tool_new(definition, toolset->prefix, toolset->server_names);
        if (!tool)
            return;
        tool->start = start_call;
        g_hash_table_insert(toolset->known, g_steal_pointer(&key), tool);
    }
    g_ptr_array_add(toolset->tools, tool);
}

static char *remark_on(const json_t *offer)
{
    const json_t *unusable = json_object_get(offer, "unusable");

    if (json_array_size(unusable) == 0)
        return NULL;

    g_autofree char *names = cv_json_dump(unusable);

    return g_strconcat("tools with an invalid x-mcp-header are left out: ", names, NULL);
}

static bool update(void *state, const CvToolContext *context)
{
    Toolset *toolset = state;
    json_t *offer = cv_mcp_server_offer(cv_mcp_pool_get(context, &toolset->settings));
    const json_t *definitions = json_object_get(offer, "tools");

    if (offer == toolset->offer)
        return false;
    json_decref(toolset->offer);
    toolset->offer = json_incref(offer);
    g_free(toolset->remark);
    toolset->remark = remark_on(offer);
    g_ptr_array_set_size(toolset->tools, 0);
    for (size_t i = 0; i < json_array_size(definitions); i++)
        add_tool(toolset, json_array_get(definitions, i));
    return true;
}

/* A restart holds up only the calls to this server, and the tasks that require it. */
static CvOp *open_toolset(void *state, const CvToolContext *context, CvDoneFn done, void *user)
{
    const Toolset *toolset = state;
    CvMcpServer *server = cv_mcp_pool_get(context, &toolset->settings);

    cv_mcp_server_demand(server);
    if (cv_mcp_server_is_listing(server) ||
        (toolset->settings.lifecycle.is_required && !cv_mcp_server_connection(server)))
        return cv_mcp_server_wait(server, done, user);
    return NULL;
}

static CvToolsetStatus get_status(void *state, const CvToolContext *context)
{
    const Toolset *toolset = state;
    const CvMcpServer *server = cv_mcp_pool_find(context, &toolset->settings);
    const char *problem = server ? cv_mcp_server_problem(server) : NULL;

    return (CvToolsetStatus){.title = toolset->title,
                             .state = server ? cv_mcp_server_state(server) : CV_TOOLSET_IDLE,
                             .problem = problem,
                             .remark = toolset->remark,
                             .is_required = toolset->settings.lifecycle.is_required};
}

static const GPtrArray *list_tools(void *state)
{
    return ((Toolset *)state)->tools;
}

static const char *describe(void *state)
{
    return cv_json_get_text(((Toolset *)state)->offer, "instructions");
}

static void check(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    cv_mcp_check_toolset(setup->agent->team, setup->options, diagnostics);
}

static void *prepare(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    const CvTeam *team = setup->agent->team;
    Toolset *toolset = g_new(Toolset, 1);

    *toolset = (Toolset){
        .server_names = cv_mcp_server_names(team, setup->options),
        .prefix = cv_node_text(cv_mcp_option(team, setup->options, "name")),
        .tools = g_ptr_array_new(),
        .known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                       (GDestroyNotify)cv_mcp_tool_free),
    };
    toolset->title = g_strdup_printf("MCP server '%s'", toolset->server_names[0]);
    cv_mcp_settings_init(&toolset->settings, setup, diagnostics);
    return toolset;
}

static void free_toolset(void *state)
{
    Toolset *toolset = state;

    cv_mcp_settings_clear(&toolset->settings);
    g_strfreev(toolset->server_names);
    g_free(toolset->title);
    json_decref(toolset->offer);
    g_ptr_array_unref(toolset->tools);
    g_free(toolset->remark);
    g_hash_table_unref(toolset->known);
    g_free(toolset);
}

const CvToolsetType cv_toolset_mcp = {
    .name = "mcp",
    .options = &cv_mcp_toolset_shape,
    .find_defaults = cv_mcp_definition,
    .check = check,
    .prepare = prepare,
    .free = free_toolset,
    .list_tools = list_tools,
    .describe = describe,
    .open = open_toolset,
    .update = update,
    .get_status = get_status,
};
