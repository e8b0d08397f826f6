/* Merges a commit into a checkout, or changes nothing. Blocks. */
#pragma once

#include "tools/worktree/git.h"

/* The merge is worked out apart from the checkout at `top`, which then only moves forward to it.
 * `message` is for the merge commit, if one is needed. Fails, and names the files, on conflicts and
 * on uncommitted changes that are in the way; also during a merge, a rebase or the like. */
void cv_git_merge(CvGit *git, const char *top, const char *tip, const char *message);
