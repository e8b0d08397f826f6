/* Removes the lock files that a killed git has left in a worktree. Blocks. */
#pragma once

#include "git/worktree.h"

/* Removes stale locks of the worktree's index, HEAD and branch. A lock is stale if no running git
 * could hold it. If git is running, this waits a moment, then leaves the lock for git to report. */
void cv_worktree_clear_stale_locks(const CvWorktree *worktree, const char *git_directory);

/* Does the same for the locks taken to delete the branch, which block the user's git too. */
void cv_worktree_clear_deletion_locks(const CvWorktree *worktree);

/* Does the same for one lock, which git may hold from `top`, or from `other` unless it is NULL. */
void cv_git_clear_stale_lock(const char *lock, const char *top, const char *other);
