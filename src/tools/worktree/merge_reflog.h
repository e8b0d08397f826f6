/* The entry that a merge leaves in the reflog of its checkout. It names the tip that was merged,
 * which the history does not if the work landed as one new commit. */
#pragma once

#include "tools/worktree/reflog.h"

/* Returns the owned message for a merge of `tip`. */
char *cv_merge_reflog_message(const char *tip);

/* Returns the borrowed tip that the entry names, or NULL if it is not that of a merge by covey. */
const char *cv_merge_reflog_tip(const CvReflogEntry *entry);
