/* Which of a session's worktrees still hold work that the checkout lacks. The user may have merged
 * or removed one by hand since its last record, so this asks git and the disk. These calls block.
 */
#pragma once

#include "base/json.h"

/* `records` is an object of worktrees in their JSON form. Each that holds no such work is removed.
 * Of the rest, each loses what is no longer true: its `diffstat`, or its leftovers. One whose task
 * has no recorded end gets its whole folder as a leftover. */
void cv_worktrees_sift_unmerged(json_t *records);

/* The same for a session that is still running, whose tasks at work are left out. */
void cv_worktrees_sift_unmerged_live(json_t *records);
