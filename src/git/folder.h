/* Makes and removes a worktree's folder. Both happen elsewhere and take one rename, so that a
 * folder at a worktree's path is whole, whenever a crash came. These calls block. */
#pragma once

#include "git/git.h"
#include "git/worktree.h"

/* Keeps every other thread and process of covey from the checkouts of one repository, whichever
 * state folder it has. */
typedef int CvWorktreeLock;

/* Waits for the lock, so whoever holds it must not ask again. A failure is set in `git`. */
CvWorktreeLock cv_worktree_lock(CvGit *git, const CvWorktree *worktree);
CvWorktreeLock cv_worktree_lock_repository(CvGit *git, const char *repository);
void cv_worktree_unlock(CvWorktreeLock lock);

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(CvWorktreeLock, cv_worktree_unlock, -1)

bool cv_worktree_exists(const CvWorktree *worktree);

/* Makes it unless it exists: from its branch if that holds work, else from its base. Takes the
 * lock itself, and not for the time of the checkout. */
void cv_worktree_create(CvGit *git, const CvWorktree *worktree);

/* Moves it to the trash and deletes its branch, whose work must be safe elsewhere. If it has
 * leftovers, or git refuses, it sets the warning instead and returns false. Needs the lock. */
bool cv_worktree_remove(CvWorktree *worktree);
