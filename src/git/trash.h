/* Where the folders of removed worktrees wait to be deleted. Deleting a checkout can take seconds,
 * which neither the repository's lock nor Ctrl+C should wait for. */
#pragma once

#include "base/loop.h"
#include "git/git.h"
#include "git/worktree.h"

/* Moves `path`, a folder of that worktree, into the trash if it exists. Blocks. */
void cv_trash_put(CvGit *git, const CvWorktree *worktree, const char *path);

/* Deletes what that worktree has in the trash. Blocks, and needs no lock. */
void cv_trash_erase(const CvWorktree *worktree);

/* Deletes what any worktree of the site has there, for at most `patience_ms`, and then schedules
 * `done`. The rest stays until the next call. */
void cv_trash_empty(const CvWorktreeSite *site, uint64_t patience_ms, CvSoon *done);
