#include "cli/catalog.h"

#include "runtime/answer_tool.h"
#include "runtime/handoff.h"
#include "runtime/task_tools.h"
#include "tools/builtin.h"
#include "tools/mcp/toolset.h"
#include "tools/skills/toolset.h"

static const CvToolsetType *const further_toolsets[] = {
    &cv_toolset_background_agents, &cv_toolset_guest_tasks, &cv_toolset_mcp,    &cv_toolset_skills,
    &cv_toolset_transfer,          &cv_toolset_handoff,     &cv_toolset_answer, NULL,
};

const CvToolsetType *const *cv_catalog_toolsets(void)
{
    static const CvToolsetType *all[32];
    size_t count = 0;

    for (const CvToolsetType *const *type = cv_builtin_toolsets; *type; type++)
        all[count++] = *type;
    for (const CvToolsetType *const *type = further_toolsets; *type; type++)
        all[count++] = *type;
    return all;
}

static void add_tools(GPtrArray *tools, const CvToolsetType *toolset)
{
    for (const CvTool *const *tool = toolset->tools; tool && *tool; tool++)
        g_ptr_array_add(tools, (CvTool *)*tool);
}

GPtrArray *cv_catalog_tools(void)
{
    GPtrArray *tools = g_ptr_array_new();

    for (const CvToolsetType *const *toolset = cv_catalog_toolsets(); *toolset; toolset++)
        add_tools(tools, *toolset);
    return tools;
}
