/* Commits what a task has done in its worktree, and tells it apart from what hooks did there.
 * These calls block, and need the lock. */
#pragma once

#include "git/git.h"
#include "git/worktree.h"

/* Sets `preparation`, and saves a snapshot: all that has changed in the worktree so far is the work
 * of its hooks. */
void cv_worktree_note_preparation(CvGit *git, CvWorktree *worktree);

/* Commits all but that to its branch. Fails if conflict markers or an unfinished rebase are left.
 * What git does not take stays in the folder; see inventory.h. Does nothing to a worktree that is
 * missing or not prepared. */
void cv_worktree_commit(CvGit *git, const CvWorktree *worktree);
