#include "tools/toolbox.h"

#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"
#include "tools/toolset.h"
#include "tools/toolset_keys.h"

typedef struct {
    CvToolSpec spec; /* first, so that an array of entries is an array of specs */
    const CvTool *tool;
    CvToolset *toolset;
} Entry;

struct CvToolbox {
    const CvAgentConfig *agent;
    GPtrArray *toolsets;
    bool has_servers;
    GPtrArray *entries;
    GPtrArray *withheld; /* entries that no model is told of */
    guint fixed_count;   /* how many leading entries do not come from a server */
    GString *instructions;
    const CvToolContext *updated_for; /* only compared, never dereferenced */
};

static void free_entry(void *data)
{
    Entry *entry = data;

    json_decref(entry->spec.parameters);
    json_decref(entry->spec.frozen);
    g_free(entry);
}

static gboolean has_name(const void *entry, const void *name)
{
    return strcmp(((const Entry *)entry)->spec.name, name) == 0;
}

static const Entry *find_entry(const CvToolbox *toolbox, const char *name)
{
    guint index = 0;

    if (g_ptr_array_find_with_equal_func(toolbox->entries, name, has_name, &index))
        return toolbox->entries->pdata[index];
    if (g_ptr_array_find_with_equal_func(toolbox->withheld, name, has_name, &index))
        return toolbox->withheld->pdata[index];
    return NULL;
}

static void add_tool(CvToolbox *toolbox, CvToolset *toolset, const CvTool *tool)
{
    if (!cv_toolset_offers(toolset, tool))
        return;
    if (find_entry(toolbox, tool->name)) {
        if (!toolset->clash)
            toolset->clash = tool->name;
        return;
    }

    json_t *schema =
        tool->parameters ? cv_parameters_schema(tool->parameters) : json_incref(tool->schema);
    Entry entry = {{tool->name, tool->description, schema, cv_json_freeze(schema)}, tool, toolset};

    g_ptr_array_add(toolbox->entries, g_memdup2(&entry, sizeof entry));
    toolset->tool_count++;
}

static void add_listed_tools(CvToolbox *toolbox, CvToolset *toolset)
{
    const CvToolsetType *type = toolset->type;
    const GPtrArray *tools = type->list_tools ? type->list_tools(toolset->state) : NULL;

    for (guint i = 0; tools && i < tools->len; i++)
        add_tool(toolbox, toolset, tools->pdata[i]);
}

static void report_clash(const CvToolset *toolset, CvDiagnostics *diagnostics)
{
    if (toolset->clash)
        cv_report_error(diagnostics,
                        toolset->options ? toolset->options->position : toolset->agent->position,
                        "agent '%s' already has the tool '%s'; merge the two toolsets",
                        toolset->agent->name, toolset->clash);
}

static void add_toolset(CvToolbox *toolbox, const CvToolsetType *type, const CvNode *options,
                        CvDiagnostics *diagnostics)
{
    CvToolset *toolset = g_new(CvToolset, 1);

    *toolset = (CvToolset){.type = type, .agent = toolbox->agent, .options = options};
    g_ptr_array_add(toolbox->toolsets, toolset);
    toolbox->has_servers |= type->open != NULL;
    for (const CvTool *const *tool = type->tools; tool && *tool; tool++)
        add_tool(toolbox, toolset, *tool);
    report_clash(toolset, diagnostics);
    if (type->check)
        type->check(&(CvToolsetSetup){.options = options, .agent = toolbox->agent}, diagnostics);
}

CvToolbox *cv_toolbox_new(const CvAgentConfig *agent, const CvToolsetType *const *types,
                          CvDiagnostics *diagnostics)
{
    CvToolbox *toolbox = g_new(CvToolbox, 1);

    *toolbox =
        (CvToolbox){.agent = agent,
                    .toolsets = g_ptr_array_new_with_free_func((GDestroyNotify)cv_toolset_free),
                    .entries = g_ptr_array_new_with_free_func(free_entry),
                    .withheld = g_ptr_array_new_with_free_func(free_entry),
                    .instructions = g_string_new(NULL)};
    for (size_t i = 0; i < cv_node_count(agent->toolsets); i++) {
        const CvNode *options = cv_node_at(agent->toolsets, i);
        const CvToolsetType *type = cv_toolset_read_type(options, agent, types, diagnostics);

        if (type)
            add_toolset(toolbox, type, options, diagnostics);
    }
    for (; *types; types++) {
        if ((*types)->is_implied && (*types)->is_implied(agent))
            add_toolset(toolbox, *types, NULL, diagnostics);
    }
    return toolbox;
}

void cv_toolbox_prepare(CvToolbox *toolbox, CvToolsetSetup setup, CvDiagnostics *diagnostics)
{
    setup.agent = toolbox->agent;
    for (guint i = 0; i < toolbox->toolsets->len; i++) {
        CvToolset *toolset = toolbox->toolsets->pdata[i];

        setup.options = toolset->options;
        toolset->state =
            toolset->type->prepare ? toolset->type->prepare(&setup, diagnostics) : NULL;
        add_listed_tools(toolbox, toolset);
        report_clash(toolset, diagnostics);
        if (toolset->tool_count > 0)
            cv_toolset_append_instruction(toolset, toolbox->instructions);
    }
    toolbox->fixed_count = toolbox->entries->len;
}

void cv_toolbox_withhold(CvToolbox *toolbox, const char *name, const char *parameter)
{
    guint index = 0;

    if (!g_ptr_array_find_with_equal_func(toolbox->entries, name, has_name, &index))
        return;

    Entry *entry = toolbox->entries->pdata[index];

    if (!entry->tool->parameters)
        return;
    if (parameter) {
        json_object_del(json_object_get(entry->spec.parameters, "properties"), parameter);
        json_decref(entry->spec.frozen);
        entry->spec.frozen = cv_json_freeze(entry->spec.parameters);
    } else {
        g_ptr_array_add(toolbox->withheld, g_ptr_array_steal_index(toolbox->entries, index));
        toolbox->fixed_count -= index < toolbox->fixed_count;
    }
}

/* The tools of servers come last, so that none can take the name of one of covey's own. */
static void relist(CvToolbox *toolbox)
{
    g_ptr_array_set_size(toolbox->entries, (int)toolbox->fixed_count);
    for (guint i = 0; i < toolbox->toolsets->len; i++) {
        CvToolset *toolset = toolbox->toolsets->pdata[i];

        if (!toolset->type->open)
            continue;
        toolset->tool_count = 0;
        toolset->clash = NULL;
        add_listed_tools(toolbox, toolset);
    }
}

static void explain_absence(const CvToolset *toolset, const CvToolContext *context, GString *out)
{
    CvToolsetStatus status = cv_toolset_status(toolset, context);

    if (!status.problem)
        return;

    g_autofree char *absence = g_strdup_printf(
        "%s did not start, so its tools are missing. If you needed them, say so in your answer.",
        status.title);

    cv_text_append_paragraph(out, absence);
}

static void rewrite_instructions(CvToolbox *toolbox, const CvToolContext *context)
{
    g_string_truncate(toolbox->instructions, 0);
    for (guint i = 0; i < toolbox->toolsets->len; i++) {
        const CvToolset *toolset = toolbox->toolsets->pdata[i];

        if (toolset->tool_count > 0)
            cv_toolset_append_instruction(toolset, toolbox->instructions);
        else
            explain_absence(toolset, context, toolbox->instructions);
    }
}

void cv_toolbox_update(CvToolbox *toolbox, const CvToolContext *context)
{
    bool has_changed = false;

    for (guint i = 0; i < toolbox->toolsets->len; i++) {
        const CvToolset *toolset = toolbox->toolsets->pdata[i];

        has_changed |= toolset->type->update && toolset->type->update(toolset->state, context);
    }
    if (has_changed)
        relist(toolbox);
    rewrite_instructions(toolbox, context);
    toolbox->updated_for = context;
}

void cv_toolbox_focus(CvToolbox *toolbox, const CvToolContext *context)
{
    if (toolbox->updated_for && toolbox->updated_for != context)
        cv_toolbox_update(toolbox, context);
}

const GPtrArray *cv_toolbox_toolsets(const CvToolbox *toolbox)
{
    return toolbox->toolsets;
}

bool cv_toolbox_has_servers(const CvToolbox *toolbox)
{
    return toolbox->has_servers;
}

GArray *cv_toolbox_statuses(const CvToolbox *toolbox, const CvToolContext *context)
{
    GArray *statuses = g_array_new(FALSE, FALSE, sizeof(CvToolsetStatus));

    for (guint i = 0; i < toolbox->toolsets->len; i++) {
        CvToolsetStatus status = cv_toolset_status(toolbox->toolsets->pdata[i], context);

        g_array_append_val(statuses, status);
    }
    return statuses;
}

GPtrArray *cv_toolbox_warnings(const CvToolbox *toolbox, const CvToolContext *context)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < toolbox->toolsets->len; i++)
        cv_toolset_add_warnings(toolbox->toolsets->pdata[i], context, warnings);
    return warnings;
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
    g_ptr_array_unref(toolbox->withheld);
    g_ptr_array_unref(toolbox->toolsets);
    g_string_free(toolbox->instructions, TRUE);
    g_free(toolbox);
}
