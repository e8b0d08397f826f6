/* Repositories inside a worktree. A commit holds only a pointer to one, which is worth nothing
 * unless others can fetch what it points to. These calls block. */
#pragma once

#include "git/git.h"
#include "git/worktree.h"

/* This is the file mode that git gives such a pointer. */
#define CV_GITLINK_MODE "160000"

/* Whether `folder` is the top of a checkout. */
bool cv_submodule_is_checked_out(const char *folder);

/* Whether the submodule at `folder` has a commit or a stash that none of its remotes is known to
 * have, apart from the commit `pinned` and its history. */
bool cv_submodule_has_own_commits(CvGit *git, const char *folder, const char *pinned);

/* Unstages each pointer to a commit that the user could not fetch. */
void cv_submodules_unstage_dangling(CvGit *git, const CvWorktree *worktree);
