/* The toolsets that need nothing from the runtime. */
#pragma once

#include "tools/tool.h"

extern const CvToolsetType cv_toolset_api;
extern const CvToolsetType cv_toolset_fetch;
extern const CvToolsetType cv_toolset_file;
extern const CvToolsetType cv_toolset_filesystem;
extern const CvToolsetType cv_toolset_memory;
extern const CvToolsetType cv_toolset_script;
extern const CvToolsetType cv_toolset_shell;
extern const CvToolsetType cv_toolset_think;
extern const CvToolsetType cv_toolset_todo;
extern const CvToolsetType cv_toolset_user_prompt;

/* All of the above, NULL-terminated. */
extern const CvToolsetType *const cv_builtin_toolsets[];
