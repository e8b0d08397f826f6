#include "tools/builtin.h"

const CvToolsetType *const cv_builtin_toolsets[] = {
    &cv_toolset_api,
    &cv_toolset_fetch,
    &cv_toolset_file,
    &cv_toolset_filesystem,
    &cv_toolset_memory,
    &cv_toolset_script,
    &cv_toolset_shell,
    &cv_toolset_think,
    &cv_toolset_todo,
    &cv_toolset_user_prompt,
    NULL,
};
