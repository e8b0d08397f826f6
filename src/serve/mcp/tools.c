#include "serve/mcp/tools.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "core/prompt.h"
#include "runtime/tools/receipt.h"
#include "runtime/tools/task_tools.h"

#define TRANSFER_TOOL "transfer_task"

struct CvMcpTools {
    const GArray *agent_tools;
    json_t *list;
    GPtrArray *names; /* borrowed from the list, and in its order: the agents' tools come last */
};

static const CvParameter agent_parameters[] = {
    {"message", CV_PARAMETER_TEXT, true,
     .description = "What to do, with all that is needed: it sees none of your conversation."},
    {0},
};

static void clear_agent_tool(void *tool)
{
    g_free(((CvAgentTool *)tool)->name);
}

static bool is_taken(const GArray *agent_tools, const char *name)
{
    for (const CvTool *const *tool = cv_toolset_external_agent_tasks.tools; *tool; tool++) {
        if (strcmp((*tool)->name, name) == 0)
            return true;
    }
    for (guint i = 0; i < agent_tools->len; i++) {
        if (strcmp(g_array_index(agent_tools, CvAgentTool, i).name, name) == 0)
            return true;
    }
    return false;
}

static bool add_agent_tool(GArray *agent_tools, const CvAgentConfig *agent, const char *wanted,
                           GError **error)
{
    g_autofree char *name = g_strcanon(g_strdup(wanted), CV_NAME_CHARACTERS, '_');

    if (is_taken(agent_tools, name))
        return cv_fail(error,
                       "the tool of the agent '%s' would be called '%s', as another one is; rename "
                       "the agent, or use --agent with --tool-name",
                       agent->name, name);

    CvAgentTool tool = {agent, g_steal_pointer(&name)};

    g_array_append_val(agent_tools, tool);
    return true;
}

GArray *cv_agent_tools_new(const CvTeam *team, const CvAgentConfig *only, const char *name,
                           GError **error)
{
    g_autoptr(GArray) agent_tools = g_array_new(FALSE, FALSE, sizeof(CvAgentTool));

    g_array_set_clear_func(agent_tools, clear_agent_tool);
    if (name && (!*name || name[strspn(name, CV_NAME_CHARACTERS)])) {
        cv_fail(error, "--tool-name takes letters, digits, '_' and '-', not '%s'", name);
        return NULL;
    }
    for (size_t i = 0; i < cv_team_agent_count(team); i++) {
        const CvAgentConfig *agent = cv_team_agent_at(team, i);

        if ((!only || agent == only) &&
            !add_agent_tool(agent_tools, agent, name ? name : agent->name, error))
            return NULL;
    }
    return g_steal_pointer(&agent_tools);
}

/* An external agent has no covey system prompt to tell it who its sub-agents are. */
static void describe_sub_agents(json_t *property, const CvAgentConfig *agent)
{
    g_autoptr(GString) text = g_string_new("The agent to give it to:");

    for (guint i = 0; i < agent->sub_agents->len; i++) {
        const CvAgentConfig *other = cv_team_find(agent->team, agent->sub_agents->pdata[i]);

        g_string_append_printf(text, "\n- %s%s%s", other->name, *other->description ? ": " : "",
                               other->description);
    }
    cv_json_set_text(property, "description", text->str);
    json_object_set_new(property, "enum", cv_json_texts(agent->sub_agents));
}

/* Takes `schema`, and returns the borrowed entry. */
static json_t *add_entry(CvMcpTools *tools, const char *name, const char *description,
                         json_t *schema)
{
    json_t *entry = json_pack("{ss so so}", "name", name, "description", cv_json_text(description),
                              "inputSchema", schema);

    json_array_append_new(tools->list, entry);
    g_ptr_array_add(tools->names, (char *)cv_json_get_text(entry, "name"));
    return entry;
}

static void list_task_tool(CvMcpTools *tools, const CvAgent *agent, const CvToolSpec *spec)
{
    json_t *schema = json_deep_copy(spec->parameters);
    json_t *choice = json_object_get(json_object_get(schema, "properties"), "agent");
    json_t *entry = add_entry(tools, spec->name, spec->description, schema);
    /* A host's own rules cannot see what an agent does, so starting one is never just a read. */
    bool is_read = cv_toolbox_find(agent->toolbox, spec->name)->access == CV_ACCESS_READ && !choice;

    if (choice)
        describe_sub_agents(choice, agent->config);
    json_object_set_new(entry, "annotations", json_pack("{sb}", "readOnlyHint", is_read));
}

static void list_agent_tool(CvMcpTools *tools, const CvAgentTool *tool)
{
    g_autoptr(GString) description = g_string_new(NULL);
    g_autofree char *use =
        g_strdup_printf("Gives the agent '%s' a task and waits for its answer.", tool->agent->name);

    cv_text_append_paragraph(description, tool->agent->description);
    cv_text_append_paragraph(description, use);

    json_t *entry =
        add_entry(tools, tool->name, description->str, cv_parameters_schema(agent_parameters));

    json_object_set_new(entry, "outputSchema",
                        json_pack("{ss s{s{ss}} s[s]}", "type", "object", "properties", "response",
                                  "type", "string", "required", "response"));
}

CvMcpTools *cv_mcp_tools_new(const CvAgent *agent, const GArray *agent_tools)
{
    const GPtrArray *specs = cv_toolbox_specs(agent->toolbox);
    CvMcpTools *tools = g_new(CvMcpTools, 1);

    *tools = (CvMcpTools){agent_tools, json_array(), g_ptr_array_new()};
    for (guint i = 0; i < specs->len; i++) {
        const CvToolSpec *spec = specs->pdata[i];

        if (!agent_tools || strcmp(spec->name, TRANSFER_TOOL) != 0)
            list_task_tool(tools, agent, spec);
    }
    for (guint i = 0; agent_tools && i < agent_tools->len; i++)
        list_agent_tool(tools, &g_array_index(agent_tools, CvAgentTool, i));
    return tools;
}

json_t *cv_mcp_tools_list(const CvMcpTools *tools)
{
    return tools->list;
}

/* Rules and hooks see the call as the transfer_task that it amounts to. */
static bool translate_agent_call(const CvAgentTool *tool, const json_t *arguments, CvMcpCall *call,
                                 GError **error)
{
    g_autofree char *text = cv_json_dump(arguments);
    g_autoptr(json_t) checked = cv_parameters_parse(agent_parameters, text, error);
    bool is_structured = cv_node_get(tool->agent->node, "structured_output") != NULL;

    *call = (CvMcpCall){.tool = TRANSFER_TOOL,
                        .form = is_structured ? CV_MCP_RESULT_JSON : CV_MCP_RESULT_RESPONSE};
    if (!checked) {
        g_prefix_error(error, "Invalid arguments for %s: ", tool->name);
        return false;
    }
    call->arguments = json_pack("{ss sO}", "agent", tool->agent->name, "task",
                                json_object_get(checked, "message"));
    return true;
}

bool cv_mcp_tools_translate(const CvMcpTools *tools, const char *name, json_t *arguments,
                            CvMcpCall *call, GError **error)
{
    g_autoptr(json_t) given = arguments ? json_incref(arguments) : json_object();
    guint own_count = tools->names->len - (tools->agent_tools ? tools->agent_tools->len : 0);
    guint index = 0;

    *call = (CvMcpCall){0};
    if (!g_ptr_array_find_with_equal_func(tools->names, name, g_str_equal, &index)) {
        g_autofree char *hint = cv_names_hint(tools->names, name);

        return cv_fail(error, "unknown tool '%s'%s", name, hint);
    }
    if (tools->agent_tools && index >= own_count)
        return translate_agent_call(
            &g_array_index(tools->agent_tools, CvAgentTool, index - own_count), given, call, error);
    *call = (CvMcpCall){.tool = tools->names->pdata[index], .arguments = g_steal_pointer(&given)};
    return true;
}

static json_t *text_content(const char *text)
{
    return json_pack("[{ss so}]", "type", "text", "text", cv_json_text(text));
}

/* JSON cannot contain the receipt's heading, because a JSON string cannot span lines. */
json_t *cv_mcp_tools_result(const char *text, CvMcpResultForm form)
{
    const char *receipt = form == CV_MCP_RESULT_JSON ? strstr(text, CV_RECEIPT_HEADING) : NULL;
    g_autofree char *answer = receipt ? g_strndup(text, (size_t)(receipt - text)) : g_strdup(text);
    json_t *content = text_content(answer);
    json_t *result = json_pack("{so sb}", "content", content, "isError", false);

    if (receipt)
        json_array_append_new(content, json_pack("{ss so}", "type", "text", "text",
                                                 cv_json_text(receipt + strspn(receipt, "\n"))));
    if (form != CV_MCP_RESULT_TEXT)
        json_object_set_new(result, "structuredContent",
                            json_pack("{so}", "response", cv_json_text(answer)));
    return result;
}

json_t *cv_mcp_tools_failure(const char *text)
{
    return json_pack("{so sb}", "content", text_content(text), "isError", true);
}

void cv_mcp_tools_free(CvMcpTools *tools)
{
    g_ptr_array_unref(tools->names);
    json_decref(tools->list);
    g_free(tools);
}
