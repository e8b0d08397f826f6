/* Compares what has changed in a worktree's folder with what its commits hold. Blocks. */
#pragma once

#include "git/git.h"
#include "git/worktree.h"

/* Sets `uncommitted` and `ignored`. A change counts as committed only if a checkout would give it
 * back, line endings apart. After a failure the lists hold every unverified change. */
void cv_worktree_list_uncommitted(CvGit *git, CvWorktree *worktree, const char *git_directory);
