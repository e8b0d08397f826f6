/* Removes the lock files that a killed git has left in a worktree. Blocks. */
#pragma once

#include "git/worktree.h"

/* Those of its index, its HEAD and its branch. A lock is stale once no git is running that could
 * hold it. If one is running, this waits a moment, and then leaves the lock for git to report. */
void cv_worktree_clear_stale_locks(const CvWorktree *worktree, const char *git_directory);

/* The same for those that the deletion of its branch takes, which stop the user's git too. */
void cv_worktree_clear_deletion_locks(const CvWorktree *worktree);

/* The same for one lock, which git may hold from the checkout `top`, or from `other` unless NULL.
 */
void cv_git_clear_stale_lock(const char *lock, const char *top, const char *other);
