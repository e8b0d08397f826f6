/* Commits what a task has done in its worktree, and leaves out what hooks did there. These calls
 * block, and need the lock. */
#pragma once

#include "git/git.h"
#include "git/worktree.h"

/* Sets `preparation` and saves a snapshot, so that all changes so far count as the hooks' work. */
void cv_worktree_note_preparation(CvGit *git, CvWorktree *worktree);

/* Commits everything except the hooks' work to the worktree's branch. Fails if conflict markers or
 * an unfinished rebase are left. Files that git does not add stay in the folder; see inventory.h.
 * Does nothing to a worktree that is missing or not prepared. */
void cv_worktree_commit(CvGit *git, const CvWorktree *worktree);
