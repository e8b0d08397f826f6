/* Merges into a checkout, or changes nothing. These calls block, and need the lock.
 *
 * A merge is computed outside the checkout at `top`, which then fast-forwards to the result. It
 * fails, and names the files, on conflicts and on uncommitted changes that are in the way; also
 * during a merge, a rebase or the like. */
#pragma once

#include "git/merge_origin.h"

/* Merges `tip` with all its history. `message` is for the merge commit, if one is needed.
 * `others` are what cv_merge_list_taken_in gave for it, and are noted for a later merge. */
void cv_git_merge(CvGit *git, const char *top, const char *tip, const GPtrArray *others,
                  const char *message);

/* Merges a task's own changes, and records in `worktree` what landed and where. They are squashed
 * into one commit if the branch holds commits of others that the checkout lacks, or if the checkout
 * is the user's and has commit hooks, which then check that commit. `message` may be NULL. The
 * merge can be cancelled until that commit is ready; it then clears `is_cancelled` of `git`. */
void cv_merge_task_work(CvGit *git, CvWorktree *worktree, const CvMergeOrigin *origin,
                        const char *top, const char *message);
