/* Prints a task table as text. The table must have had an event, so that it has a root row. */
#pragma once

#include "ui/print/grid.h"
#include "view/task_table.h"

/* Returns an owned grid for a list of tasks. */
CvGrid *cv_task_grid_new(void);

/* The status and the time are passed in, because the row's hold only for a live session. */
void cv_task_grid_add(CvGrid *grid, const CvRow *row, const char *status, uint64_t runtime_ms);

/* Appends "3 tasks (3 completed), 1,200 tokens, cost $0.01". */
void cv_task_list_append_totals(GString *out, const CvTaskTable *table);

/* Returns owned lines: the running tasks that fit, and the totals. `tick` turns the spinner. */
char *cv_task_list_status_lines(const CvTaskTable *table, CvLook look, unsigned tick);

/* Returns the owned closing table: a row for each task, and the totals. */
char *cv_task_list_summary(const CvTaskTable *table, CvLook look);
