/* Which of a session's worktrees still hold work that the checkout lacks. The user may have merged
 * or removed one by hand since its last record, so this asks git and the disk. These calls block.
 */
#pragma once

#include "base/json.h"

/* `records` is an object of worktrees in their JSON form. Removes those that hold no such work, and
 * clears the `diffstat` or the leftovers of the rest if they are out of date. If a task has no
 * recorded end, its worktree's whole folder counts as a leftover. */
void cv_worktrees_sift_unmerged(json_t *records);

/* Does the same for a live session, and leaves out the tasks that are still working. */
void cv_worktrees_sift_unmerged_live(json_t *records);
