/* Commits that a task can leave, or lose, apart from its branch: on another branch, on a detached
 * HEAD, or in the stash, which all the worktrees of a repository share. These calls block. */
#pragma once

#include "git/git.h"
#include "git/worktree.h"

/* Sets `stray_commits`, and gives each a ref under refs/covey/kept/. */
void cv_worktree_list_stray_commits(CvGit *git, CvWorktree *worktree);

/* Adds to `stash` the entries that others have in the stash now. */
void cv_worktree_note_stash(CvGit *git, CvWorktree *worktree);

/* Gives a ref under refs/covey/kept/ to each noted entry that has left the stash, and warns of it.
 * If the task changed the entry's files, it probably popped the entry, which is then stashed
 * again. */
void cv_worktree_restore_stash(CvWorktree *worktree);
