/* Makes sure that git, run in a worktree's folder, acts on that folder and on no other. These calls
 * block. A worktree's git directory is the one that git keeps for it in the repository. */
#pragma once

#include "git/git.h"

/* Returns the owned git directory of the worktree of `repository` that is at `top`. It first mends
 * what would mislead git: a .git file that is gone or changed, a move that git has not noted, or a
 * shared core.worktree or core.bare. Fails, and returns NULL, if git would still be misled. */
char *cv_worktree_locate(CvGit *git, const char *repository, const char *top);

/* Lets the filters of a new worktree find what they keep in the git directory of `repository`, as
 * git-crypt does its keys. */
void cv_worktree_link_filter_files(CvGit *git, const char *repository, const char *git_directory);
