/* The tools of an agent that has `skills`. */
#pragma once

#include "tools/tool.h"

extern const CvToolsetType cv_toolset_skills;
