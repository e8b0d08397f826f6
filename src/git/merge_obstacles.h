/* Finds the uncommitted work that moving a checkout would overwrite. Blocks. */
#pragma once

#include "git/merge_plan.h"

/* Fails, and names them, if edited, deleted, staged, untracked or ignored files are in the way.
 * Sets each `old_stamp` of the plan. `spare_index` is a file that it may write. */
void cv_merge_check_obstacles(CvGit *git, const char *top, CvMergePlan *plan,
                              const char *spare_index);
