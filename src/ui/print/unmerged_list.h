/* The list of the work in a session's worktrees that has not reached the user's checkout. */
#pragma once

#include "view/task_table.h"

/* Brings a copy of a table's `worktrees` up to date, as git/unmerged.h does. */
typedef void (*CvSiftFn)(json_t *worktrees);

/* Returns owned, printable lines that list the branches and the folders, or "". */
char *cv_unmerged_list_format(const CvTaskTable *table, CvSiftFn sift);
