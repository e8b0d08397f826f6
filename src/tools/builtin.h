/* The toolsets that need nothing from the runtime. */
#pragma once

#include "tools/tool.h"

extern const CvToolsetType cv_toolset_filesystem;
extern const CvToolsetType cv_toolset_shell;
extern const CvToolsetType cv_toolset_think;
