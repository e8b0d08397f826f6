/* The toolsets that need nothing from the runtime. */
#pragma once

#include "tools/tool.h"

/* Each row declares a toolset and puts it in the catalog. */
#define CV_BUILTIN_TOOLSETS(ROW)                                                                   \
    ROW(cv_toolset_api)                                                                            \
    ROW(cv_toolset_fetch)                                                                          \
    ROW(cv_toolset_file)                                                                           \
    ROW(cv_toolset_filesystem)                                                                     \
    ROW(cv_toolset_memory)                                                                         \
    ROW(cv_toolset_script)                                                                         \
    ROW(cv_toolset_shell)                                                                          \
    ROW(cv_toolset_think)                                                                          \
    ROW(cv_toolset_todo)                                                                           \
    ROW(cv_toolset_user_prompt)

#define CV_DECLARE_TOOLSET(name) extern const CvToolsetType name;
CV_BUILTIN_TOOLSETS(CV_DECLARE_TOOLSET)
