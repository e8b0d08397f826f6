/* Lists what a worktree holds: its committed work, and files that no commit has. These calls block.
 */
#pragma once

#include "tools/worktree/git.h"
#include "tools/worktree/worktree.h"

/* Sets `commit`, `diffstat` and `files` from the commits `since` and `tip`. A failure leaves them
 * as they were. */
void cv_worktree_measure(CvGit *git, CvWorktree *worktree, const char *since, const char *tip);

/* Leaves in `ignored` only the files that exist and that git does ignore. */
void cv_worktree_sift_ignored(CvGit *git, CvWorktree *worktree);
