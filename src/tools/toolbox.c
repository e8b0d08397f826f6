#include "tools/toolbox.h"

#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"

static const CvKey common_keys[] = {
    {"type", &cv_shape_text, CV_KEY_REQUIRED},
    {"tools", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"instruction", &cv_shape_text, CV_KEY_OPTIONAL},
    {"readonly", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"model", NULL, CV_KEY_LACKING},
    {"defer", NULL, CV_KEY_LACKING},
    {"toon", NULL, CV_KEY_LACKING},
    {0},
};

const CvShape cv_toolset_shape = {.kind = CV_SHAPE_OBJECT, .keys = common_keys};

/* Docker Agent's other toolsets. A team runs without them, as fewer tools is never less safe. */
static const char *const lacking_types[] = {
    "a2a",       "background_jobs", "calculator",   "datetime", "environment", "git",  "lsp",
    "mcp",       "mcp_catalog",     "model_picker", "open_url", "openapi",     "plan", "rag",
    "scheduler", "session_context", "session_plan", "tasks",    "webhook",     NULL,
};

typedef struct {
    const CvToolsetType *type;
    const CvNode *options; /* NULL if implied */
    void *state;
    size_t tool_count;
    bool has_clashed;
} Toolset;

typedef struct {
    CvToolSpec spec; /* first, so that an array of entries is an array of specs */
    const CvTool *tool;
    Toolset *toolset;
} Entry;

struct CvToolbox {
    const CvAgentConfig *agent;
    GPtrArray *toolsets;
    GPtrArray *entries;
    GString *instructions;
};

static void free_toolset(void *data)
{
    Toolset *toolset = data;

    if (toolset->state)
        toolset->type->free(toolset->state);
    g_free(toolset);
}

static void free_entry(void *data)
{
    Entry *entry = data;

    json_decref(entry->spec.parameters);
    g_free(entry);
}

static const Entry *find_entry(const CvToolbox *toolbox, const char *name)
{
    for (guint i = 0; i < toolbox->entries->len; i++) {
        const Entry *entry = toolbox->entries->pdata[i];

        if (strcmp(entry->spec.name, name) == 0)
            return entry;
    }
    return NULL;
}

static bool is_wanted(const CvToolbox *toolbox, const Toolset *toolset, const CvTool *tool)
{
    g_autoptr(GPtrArray) listed = cv_node_names(cv_node_get(toolset->options, "tools"));
    bool readonly = toolbox->agent->readonly ||
                    cv_node_boolean(cv_node_get(toolset->options, "readonly"), false);

    if (readonly && tool->access != CV_ACCESS_READ)
        return false;
    return listed->len == 0 ||
           g_ptr_array_find_with_equal_func(listed, tool->name, g_str_equal, NULL);
}

static void add_tool(CvToolbox *toolbox, Toolset *toolset, const CvTool *tool,
                     CvDiagnostics *diagnostics)
{
    if (!is_wanted(toolbox, toolset, tool))
        return;
    if (find_entry(toolbox, tool->name)) {
        if (!toolset->has_clashed)
            cv_report_error(diagnostics,
                            toolset->options ? toolset->options->position
                                             : toolbox->agent->position,
                            "agent '%s' already has the tool '%s'; merge the two toolsets",
                            toolbox->agent->name, tool->name);
        toolset->has_clashed = true;
        return;
    }

    json_t *schema =
        tool->parameters ? cv_parameters_schema(tool->parameters) : json_incref(tool->schema);
    Entry entry = {{tool->name, tool->description, schema}, tool, toolset};

    g_ptr_array_add(toolbox->entries, g_memdup2(&entry, sizeof entry));
    toolset->tool_count++;
}

static void add_toolset(CvToolbox *toolbox, const CvToolsetType *type, const CvNode *options,
                        CvDiagnostics *diagnostics)
{
    Toolset *toolset = g_new(Toolset, 1);

    *toolset = (Toolset){.type = type, .options = options};
    g_ptr_array_add(toolbox->toolsets, toolset);
    for (const CvTool *const *tool = type->tools; tool && *tool; tool++)
        add_tool(toolbox, toolset, *tool, diagnostics);
    if (type->check)
        type->check(&(CvToolsetSetup){.options = options, .agent = toolbox->agent}, diagnostics);
}

static void check_listed_tools(const CvToolsetType *type, const CvNode *listed,
                               CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const CvTool *const *tool = type->tools; *tool; tool++)
        g_ptr_array_add(names, (char *)(*tool)->name);
    for (size_t i = 0; i < cv_node_count(listed); i++) {
        const CvNode *item = cv_node_at(listed, i);

        if (cv_node_text(item) &&
            !g_ptr_array_find_with_equal_func(names, item->text, g_str_equal, NULL))
            cv_report_unknown(diagnostics, item->position, "tool", item->text, names);
    }
}

static const CvToolsetType *find_type(const CvToolsetType *const *types, const CvNode *name,
                                      CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (; *types; types++) {
        if ((*types)->is_implied)
            continue;
        if (strcmp((*types)->name, name->text) == 0)
            return *types;
        g_ptr_array_add(names, (char *)(*types)->name);
    }
    if (g_strv_contains(lacking_types, name->text))
        cv_report_lack(diagnostics, name->position, "toolset '%s'", name->text);
    else
        cv_report_unknown(diagnostics, name->position, "toolset", name->text, names);
    return NULL;
}

static void add_named(CvToolbox *toolbox, const CvToolsetType *type, const CvNode *options,
                      CvDiagnostics *diagnostics)
{
    cv_schema_check(options, type->options, "a toolset", diagnostics);
    add_toolset(toolbox, type, options, diagnostics);
    if (type->tools)
        check_listed_tools(type, cv_node_get(options, "tools"), diagnostics);
    if (type->needs_sub_agents && !toolbox->agent->lists_sub_agents)
        cv_report_error(diagnostics, options->position,
                        "toolset '%s' needs agent '%s' to have 'sub_agents'", type->name,
                        toolbox->agent->name);
}

static void read_toolset(CvToolbox *toolbox, const CvToolsetType *const *types,
                         const CvNode *options, CvDiagnostics *diagnostics)
{
    const CvNode *name = cv_node_get(options, "type");
    const CvToolsetType *type = cv_node_text(name) ? find_type(types, name, diagnostics) : NULL;

    if (type)
        add_named(toolbox, type, options, diagnostics);
    else if (cv_node_text(options))
        cv_report_error(diagnostics, options->position, "write a toolset as '- type: %s'",
                        options->text);
    else if (!cv_node_text(name) && options->kind != CV_NODE_NULL)
        cv_schema_check(options, &cv_toolset_shape, "a toolset", diagnostics);
}

CvToolbox *cv_toolbox_new(const CvAgentConfig *agent, const CvToolsetType *const *types,
                          CvDiagnostics *diagnostics)
{
    CvToolbox *toolbox = g_new(CvToolbox, 1);

    *toolbox = (CvToolbox){.agent = agent,
                           .toolsets = g_ptr_array_new_with_free_func(free_toolset),
                           .entries = g_ptr_array_new_with_free_func(free_entry),
                           .instructions = g_string_new(NULL)};
    for (size_t i = 0; i < cv_node_count(agent->toolsets); i++)
        read_toolset(toolbox, types, cv_node_at(agent->toolsets, i), diagnostics);
    for (; *types; types++) {
        if ((*types)->is_implied && (*types)->is_implied(agent))
            add_toolset(toolbox, *types, NULL, diagnostics);
    }
    return toolbox;
}

static void append_instruction(GString *out, const Toolset *toolset)
{
    const CvToolsetType *type = toolset->type;
    const char *usual = type->describe ? type->describe(toolset->state) : type->instruction;
    const char *written = cv_node_get_text(toolset->options, "instruction");
    g_autoptr(GString) text = g_string_new(written ? written : usual);

    g_string_replace(text, "{ORIGINAL_INSTRUCTIONS}", usual ? usual : "", 0);
    cv_text_append_paragraph(out, text->str);
}

void cv_toolbox_prepare(CvToolbox *toolbox, CvToolsetSetup setup, CvDiagnostics *diagnostics)
{
    setup.agent = toolbox->agent;
    for (guint i = 0; i < toolbox->toolsets->len; i++) {
        Toolset *toolset = toolbox->toolsets->pdata[i];
        const CvToolsetType *type = toolset->type;

        setup.options = toolset->options;
        toolset->state = type->prepare ? type->prepare(&setup, diagnostics) : NULL;

        const GPtrArray *tools = type->list_tools ? type->list_tools(toolset->state) : NULL;

        for (guint j = 0; tools && j < tools->len; j++)
            add_tool(toolbox, toolset, tools->pdata[j], diagnostics);
        if (toolset->tool_count > 0)
            append_instruction(toolbox->instructions, toolset);
    }
}

CvOp *cv_toolbox_open(CvToolbox *toolbox G_GNUC_UNUSED, const CvToolContext *context G_GNUC_UNUSED,
                      const CvOpenHandler *handler G_GNUC_UNUSED, void *user G_GNUC_UNUSED)
{
    return NULL;
}

const char *cv_toolbox_instructions(const CvToolbox *toolbox)
{
    return toolbox->instructions->str;
}

const GPtrArray *cv_toolbox_specs(const CvToolbox *toolbox)
{
    return toolbox->entries;
}

const CvTool *cv_toolbox_find(const CvToolbox *toolbox, const char *name)
{
    const Entry *entry = find_entry(toolbox, name);

    return entry ? entry->tool : NULL;
}

bool cv_toolbox_bind(const CvToolbox *toolbox, const char *name, CvInvocation *invocation,
                     GError **error)
{
    const Entry *entry = find_entry(toolbox, name);

    if (entry) {
        invocation->tool = entry->tool;
        invocation->toolset = entry->toolset->type;
        invocation->state = entry->toolset->state;
        return true;
    }

    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (guint i = 0; i < toolbox->entries->len; i++)
        g_ptr_array_add(names, (char *)((const Entry *)toolbox->entries->pdata[i])->spec.name);

    g_autofree char *hint = cv_names_hint(names, name);

    return cv_fail(error, "unknown tool '%s'%s", name, hint);
}

void cv_toolbox_free(CvToolbox *toolbox)
{
    g_ptr_array_unref(toolbox->entries);
    g_ptr_array_unref(toolbox->toolsets);
    g_string_free(toolbox->instructions, TRUE);
    g_free(toolbox);
}
