/* The toolsets that need nothing from the runtime. */
#pragma once

#include "tools/tool.h"

extern const CvToolsetType cv_toolset_filesystem;
extern const CvToolsetType cv_toolset_shell;
extern const CvToolsetType cv_toolset_think;

/* All of the above, NULL-terminated. */
extern const CvToolsetType *const cv_builtin_toolsets[];
