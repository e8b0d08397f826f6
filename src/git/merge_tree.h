/* Computes merges and makes commits without touching any checkout. These calls block. */
#pragma once

#include "git/git.h"

/* Returns the owned ID of the tree that merging two commits gives, with conflict markers if need
 * be. Unless `conflicts` is NULL, it gets the owned names of the files that conflict, or NULL. */
char *cv_merge_trees(CvGit *git, const char *top, const char *ours, const char *theirs,
                     char **conflicts);

/* Returns the owned ID of a new commit, on no branch, that has the files of the tree or commit
 * `files`. `second_parent` may be NULL. */
char *cv_merge_make_commit(CvGit *git, const char *top, const char *files, const char *message,
                           const char *parent, const char *second_parent);

/* Whether two trees or commits have the same files. */
bool cv_merge_is_same_tree(CvGit *git, const char *top, const char *one, const char *other);
