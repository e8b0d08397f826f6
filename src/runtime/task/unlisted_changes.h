/* A receipt lists the files that the file tools wrote. This notices the calls that may have changed
 * others, such as commands, so that the receipt can say that its list is partial. */
#pragma once

#include "runtime/task/task.h"

/* Give it the record of the result of a call that has run, or may have, before that is stored. */
void cv_unlisted_changes_mark(CvEvent *record, CvAccess access);

/* Keeps the task's receipt up to date with a record of its own. */
void cv_unlisted_changes_follow(CvTask *task, const CvEvent *record);
