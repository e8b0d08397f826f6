#include "tools/skills/toolset.h"

static bool has_skills(const CvAgentConfig *agent)
{
    return cv_node_get(agent->node, "skills") != NULL;
}

const CvToolsetType cv_toolset_skills = {.name = "skills", .is_implied = has_skills};
