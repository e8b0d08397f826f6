#include "cli/setup/catalog.h"

#include "runtime/tools/answer_tool.h"
#include "runtime/tools/handoff.h"
#include "runtime/tools/task_tools.h"
#include "tools/builtin.h"
#include "tools/mcp/toolset.h"
#include "tools/skills/toolset.h"

#define FURTHER_TOOLSETS(ROW)                                                                      \
    ROW(cv_toolset_background_agents)                                                              \
    ROW(cv_toolset_external_agent_tasks)                                                           \
    ROW(cv_toolset_mcp)                                                                            \
    ROW(cv_toolset_skills)                                                                         \
    ROW(cv_toolset_transfer)                                                                       \
    ROW(cv_toolset_handoff)                                                                        \
    ROW(cv_toolset_answer)

#define ADDRESS_OF(name) &(name),

const CvToolsetType *const *cv_catalog_toolsets(void)
{
    static const CvToolsetType *const all[] = {CV_BUILTIN_TOOLSETS(ADDRESS_OF)
                                                   FURTHER_TOOLSETS(ADDRESS_OF) NULL};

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
