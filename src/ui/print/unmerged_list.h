/* The list of the work in a session's worktrees that has not reached the user's checkout. */
#pragma once

#include "view/task_table.h"

/* Brings a copy of a board's `worktrees` up to date, as git/unmerged.h does. */
typedef void (*CvSiftFn)(json_t *worktrees);

/* Returns owned, printable lines that list the branches and the folders, or "". */
char *cv_task_table_unmerged(const CvTaskTable *board, CvSiftFn sift);
