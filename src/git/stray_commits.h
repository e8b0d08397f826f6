/* Commits that a task can leave, or lose, apart from its branch: on another branch, on a detached
 * HEAD, or in the stash, which all the worktrees of a repository share. These calls block. */
#pragma once

#include "git/git.h"
#include "git/worktree.h"

/* Sets `stray_commits`, and gives each a ref under refs/covey/kept/. */
void cv_worktree_list_stray_commits(CvGit *git, CvWorktree *worktree);

/* Adds to `stash` the entries that others have in the stash now. */
void cv_worktree_note_stash(CvGit *git, CvWorktree *worktree);

/* Gives such a ref to each of those that has left the stash since, and warns of it. One whose files
 * the task has changed was probably popped by the task, and also goes back into the stash. */
void cv_worktree_rescue_stash(CvWorktree *worktree);
