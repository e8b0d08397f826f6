#include "tools/toolset_keys.h"

#include "base/names.h"

#include <string.h>

static const CvKey common_keys[] = {
    {"type", &cv_shape_text, CV_KEY_OPTIONAL},
    {"tools", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"instruction", &cv_shape_text, CV_KEY_OPTIONAL},
    {"readonly", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"model", NULL, CV_KEY_LACKING},
    {"defer", NULL, CV_KEY_LACKING},
    {"toon", NULL, CV_KEY_LACKING},
    {0},
};

const CvShape cv_toolset_shape = {.kind = CV_SHAPE_OBJECT, .keys = common_keys};

/* `type` is required only here: an entry of `mcps` has the same keys, but needs no type. */
static const CvKey untyped_keys[] = {
    {"type", &cv_shape_text, CV_KEY_REQUIRED},
    {.shape = &cv_toolset_shape},
};

static const CvShape untyped_shape = {.kind = CV_SHAPE_OBJECT, .keys = untyped_keys};

const char *const cv_lacking_toolsets[] = {
    "a2a", "background_jobs", "calculator",      "datetime",     "environment", "git",
    "lsp", "mcp_catalog",     "model_picker",    "open_url",     "openapi",     "plan",
    "rag", "scheduler",       "session_context", "session_plan", "tasks",       "webhook",
    NULL,
};

void cv_toolset_check_listed(const CvNode *options, GPtrArray *names, CvDiagnostics *diagnostics)
{
    const CvNode *listed = cv_node_get(options, "tools");

    for (size_t i = 0; i < cv_node_count(listed); i++) {
        const CvNode *item = cv_node_at(listed, i);

        if (cv_node_text(item) && !cv_names_contain(names, item->text))
            cv_report_unknown(diagnostics, item->position, "tool", item->text, names);
    }
}

static void check_fixed_tools(const CvToolsetType *type, const CvNode *options,
                              CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const CvTool *const *tool = type->tools; *tool; tool++)
        g_ptr_array_add(names, (char *)(*tool)->name);
    cv_toolset_check_listed(options, names, diagnostics);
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
    if (g_strv_contains(cv_lacking_toolsets, name->text))
        cv_report_lack(diagnostics, name->position, "toolset '%s'", name->text);
    else
        cv_report_unknown(diagnostics, name->position, "toolset", name->text, names);
    return NULL;
}

static void check_options(const CvToolsetType *type, const CvNode *options,
                          const CvAgentConfig *agent, CvDiagnostics *diagnostics)
{
    cv_schema_check(options, type->options, "a toolset", diagnostics);
    if (type->tools)
        check_fixed_tools(type, options, diagnostics);
    if (type->needs_sub_agents && !agent->lists_sub_agents)
        cv_report_error(diagnostics, options->position,
                        "toolset '%s' needs agent '%s' to have 'sub_agents'", type->name,
                        agent->name);
}

const CvToolsetType *cv_toolset_read_type(const CvNode *options, const CvAgentConfig *agent,
                                          const CvToolsetType *const *types,
                                          CvDiagnostics *diagnostics)
{
    const CvNode *name = cv_node_get(options, "type");
    const CvToolsetType *type = cv_node_text(name) ? find_type(types, name, diagnostics) : NULL;

    if (type)
        check_options(type, options, agent, diagnostics);
    else if (cv_node_text(options))
        cv_report_error(diagnostics, options->position, "write a toolset as '- type: %s'",
                        options->text);
    else if (!cv_node_text(name) && options->kind != CV_NODE_NULL)
        cv_schema_check(options, &untyped_shape, "a toolset", diagnostics);
    return type;
}
