/* Creates and removes a worktree's folder. The work is done at another path, with one rename, so a
 * folder at a worktree's path is complete even after a crash. These calls block. */
#pragma once

#include "git/git.h"
#include "git/worktree.h"

/* Locks the checkouts of one repository against every other thread and process of covey, even a
 * process that uses another state folder. */
typedef int CvWorktreeLock;

/* Waits for the lock, which is not recursive. A failure is set in `git`. */
CvWorktreeLock cv_worktree_lock(CvGit *git, const CvWorktree *worktree);
CvWorktreeLock cv_worktree_lock_repository(CvGit *git, const char *repository);
void cv_worktree_unlock(CvWorktreeLock lock);

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(CvWorktreeLock, cv_worktree_unlock, -1)

bool cv_worktree_exists(const CvWorktree *worktree);

/* Creates the worktree unless it exists: from its branch if that holds work, else from its base.
 * Takes the lock itself, and releases it while the files are checked out. */
void cv_worktree_create(CvGit *git, const CvWorktree *worktree);

/* Moves the worktree to the trash and deletes its branch, whose work must be safe elsewhere. If it
 * has leftovers, or git refuses, sets the warning instead and returns false. Needs the lock. */
bool cv_worktree_remove(CvWorktree *worktree);
