#include "cli/catalog.h"

#include "runtime/task_tools.h"
#include "tools/builtin.h"

const CvToolsetType *const cv_catalog_toolsets[] = {
    &cv_toolset_background_agents,
    &cv_toolset_filesystem,
    &cv_toolset_shell,
    &cv_toolset_think,
    NULL,
};

static void add_tools(GPtrArray *tools, const CvToolsetType *toolset)
{
    for (const CvTool *const *tool = toolset->tools; *tool; tool++)
        g_ptr_array_add(tools, (CvTool *)*tool);
}

GPtrArray *cv_catalog_tools(void)
{
    GPtrArray *tools = g_ptr_array_new();

    for (const CvToolsetType *const *toolset = cv_catalog_toolsets; *toolset; toolset++)
        add_tools(tools, *toolset);
    add_tools(tools, &cv_toolset_transfer);
    return tools;
}
