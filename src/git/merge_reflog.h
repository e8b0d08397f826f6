/* The entry that a merge leaves in the reflog of its checkout. It names the tip that was merged,
 * which the history does not if the work landed as one new commit. */
#pragma once

#include "git/reflog.h"

/* Returns the owned message for a merge of `tip`. `others`, which may be NULL, are the newest
 * commits in its history that are not the task's own. */
char *cv_merge_reflog_message(const char *tip, const GPtrArray *others);

/* Whether the entry is that of a merge by covey. */
bool cv_merge_reflog_is_merge(const CvReflogEntry *entry);

/* Whether the entry records a merge of the commit whose ID is at the start of `commit`. */
bool cv_merge_reflog_names(const CvReflogEntry *entry, const char *commit);

/* Adds owned copies of the `others` of such an entry to `commits`. */
void cv_merge_reflog_add_others(const CvReflogEntry *entry, GPtrArray *commits);
