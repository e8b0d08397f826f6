/* Lists a worktree's committed work, and the files that no commit has. These calls block. */
#pragma once

#include "git/git.h"
#include "git/worktree.h"

/* Sets `commit`, `diffstat` and `files` from `since` and `tip`. A failure leaves them unchanged. */
void cv_worktree_measure(CvGit *git, CvWorktree *worktree, const char *since, const char *tip);

/* Sets the worktree's leftovers, and warns of them. Returns whether it is known to have none, so
 * that its branch holds all of its task's work. Needs the lock. */
bool cv_worktree_check_leftovers(CvWorktree *worktree);

/* Returns the leftovers as one owned, printable line, empty if there are none. Does no I/O. */
char *cv_worktree_name_leftovers(const CvWorktree *worktree);
