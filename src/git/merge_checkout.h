/* Moves a checkout to a later commit, completely or not at all. These calls block, and need the
 * lock.
 *
 * The new files are written aside first, so a full disk is noticed before anything has changed. A
 * plan is then stored, each file is swapped by renaming, the index follows, and HEAD moves last.
 * Until HEAD has moved, the renames can be undone, by this process or by a later one. */
#pragma once

#include "git/git.h"

/* The domain of an error after which the checkout still holds a part of a merge. */
#define CV_MERGE_UNFINISHED (cv_merge_unfinished_quark())

GQuark cv_merge_unfinished_quark(void);

/* Moves the checkout at `top` from `head` to `commit`, with `reason` for the reflog. Uncommitted
 * work stays as it is; if any is in the way, the call fails and names the files. */
void cv_merge_move_checkout(CvGit *git, const char *top, const char *head, const char *commit,
                            const char *reason);

/* Whether such a move is under way or was interrupted. Starts no process, and needs no lock. */
bool cv_merge_is_pending(const char *top);

/* Rolls back a move that was interrupted, except for what has been edited or committed since.
 * Returns an owned note for the user, or NULL if there was nothing to roll back. */
char *cv_merge_recover(CvGit *git, const char *top);
