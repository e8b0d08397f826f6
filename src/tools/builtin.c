#include "tools/builtin.h"

const CvToolsetType *const cv_builtin_toolsets[] = {
    &cv_toolset_filesystem,
    &cv_toolset_shell,
    &cv_toolset_think,
    NULL,
};
