/* Carries commits between worktrees in two clones of a repository. These calls block.
 *
 * A parcel is a JSON object: "tip", a commit, and "bundle", a git bundle in base64 with what the
 * receiver lacks of that commit's history, if any. "others" lists the newest
 * commits in that history that the task merged but did not make. Parcels and lists of commits are
 * outside input. */
#pragma once

#include "git/git.h"
#include "git/worktree.h"

/* Returns an owned array of the clone's recent commits, so another clone can tell what it lacks. */
json_t *cv_bundle_list_commits(CvGit *git, const char *repository);

/* Commits the worktree's work, and returns an owned parcel of its branch for a clone that has the
 * commits `known`. Fails if none of them is known here, or the bundle is too large; a parcel is
 * returned even then. With no branch, the parcel is empty. Takes the lock. */
json_t *cv_bundle_pack(CvGit *git, const CvWorktree *worktree, const json_t *known);

/* Adds a parcel's commits to the repository, on no branch. Returns its borrowed tip, or NULL if it
 * is empty or on failure. */
const char *cv_bundle_unpack(CvGit *git, const char *repository, const json_t *parcel);

/* Commits the worktree's work, and merges a parcel into it. A parcel that cannot be merged is left
 * on a branch of its own, which the error names. Takes the lock. */
void cv_bundle_merge(CvGit *git, const CvWorktree *worktree, const json_t *parcel);
