/* Commits what a task has done in its worktree, and tells it apart from what hooks did there.
 * These calls block, and need the lock. */
#pragma once

#include "tools/worktree/git.h"
#include "tools/worktree/worktree.h"

/* Takes what the worktree holds now for the work of its hooks. */
void cv_worktree_note_preparation(CvGit *git, CvWorktree *worktree);

/* Commits all but that to its branch. Does nothing to one that is missing or not prepared. */
void cv_worktree_commit(CvGit *git, const CvWorktree *worktree);

/* Sets `commit`, `diffstat` and `files` from the commits `since` and `tip`. */
void cv_worktree_measure(CvGit *git, CvWorktree *worktree, const char *since, const char *tip);

/* Leaves in `ignored` only the files that exist and that git does ignore. */
void cv_worktree_sift_ignored(CvGit *git, CvWorktree *worktree);
