/* The tools of an agent that has `skills`. */
#pragma once

#include "tools/toolbox.h"

extern const CvToolsetType cv_toolset_skills;

/* Returns the agent's borrowed array of CvSkill, or NULL. `toolbox` must be prepared. */
const GPtrArray *cv_skills_of(const CvToolbox *toolbox);

/* Returns the owned message by which the user has an agent follow its skill `name`, or NULL if it
 * has no such skill. `toolbox` must be prepared. */
char *cv_skills_message(const CvToolbox *toolbox, const char *name, const char *request);
