/* Makes the tree of a session's tasks, and finds tasks in it. */
#pragma once

#include "runtime/task/task.h"

/* Completes a tree whose first fields are set. Its idle root gets the session's `limits`. */
void cv_tree_init(CvTree *tree, const CvAgent *root, CvLimits limits);

/* Adds the idle task that a record of CV_EVENT_TASK_STARTED describes, and returns it, borrowed. */
CvTask *cv_tree_place(CvTree *tree, CvTask *parent, const CvEvent *start);

/* Returns the descendant of `viewer` with that ID, or NULL. Other tasks are hidden from it. */
CvTask *cv_tree_find(const CvTree *tree, const CvTask *viewer, const char *id);

/* Returns an owned array of the borrowed descendants of `viewer`, in start order. */
GPtrArray *cv_tree_descendants(const CvTree *tree, const CvTask *viewer);

/* Every task must have ended. */
void cv_tree_clear(CvTree *tree);
