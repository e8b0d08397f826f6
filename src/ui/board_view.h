/* The board, and its figures, as text. The cv_board_ functions give owned, whole lines. */
#pragma once

#include "ui/board.h"
#include "ui/grid.h"

CvStyle cv_status_name_style(const char *name);

/* Returns an owned grid for a list of tasks. */
CvGrid *cv_task_grid_new(void);

void cv_task_grid_add(CvGrid *grid, const CvRow *row, const char *status, uint64_t runtime_ms);

/* Static, and one column wide. */
const char *cv_spinner_frame(uint64_t tick);

/* Returns an owned "12,804". */
char *cv_format_count(int64_t count);

/* Appends "3 tasks (3 completed), 1,200 tokens, cost $0.01". */
void cv_board_append_totals(GString *out, const CvBoard *board);

/* The running tasks that fit, and the totals so far. `tick` turns the spinner. */
char *cv_board_status_lines(const CvBoard *board, const CvConsole *console, unsigned tick);

/* The closing table: a row for each task, and the totals. */
char *cv_board_table(const CvBoard *board, const CvConsole *console);

/* The branches whose work has not been merged, or "". */
char *cv_board_unmerged(const CvBoard *board);
