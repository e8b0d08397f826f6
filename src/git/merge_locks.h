/* Deals with git's own lock files in a checkout that a merge moves. These calls block. */
#pragma once

#include "git/git.h"

/* Waits briefly for the index lock, which an editor's `git status` often holds, or fails. */
void cv_merge_await_index(CvGit *git, const char *top);

/* Removes the locks of the index and of HEAD that a killed git has left. A lock is stale if it is
 * no older than the file `since` and no git is running in the checkout. */
void cv_merge_clear_stale_locks(CvGit *git, const char *top, const char *since);
