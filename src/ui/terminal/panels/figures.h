/* Formats counts, times and states briefly for the panels. Strings are owned unless const. */
#pragma once

#include "ui/terminal/model/view_model.h"

enum {
    CV_SPINNER_INTERVAL_MS = 100
};

/* Returns the spinner's current frame. */
const char *cv_figure_spinner(void);

/* "950", "48.2K", "1.3M" */
char *cv_figure_tokens(int64_t count, const CvUsage *usage);

/* "12s", "3m05", "1h20" */
char *cv_figure_time(uint64_t milliseconds);

/* Like cv_usage_format_cost, but shorter: "$1.25", "$0.042", "<$0.001". */
char *cv_figure_cost(const CvUsage *usage);

/* "21%", "?" if the window is unknown, and "" before the first request. */
char *cv_figure_share(CvContext context);
CvInk cv_figure_share_ink(CvContext context);
void cv_figure_add_gauge(CvLine *line, CvContext context, int columns);

/* "#3 researcher", or for the root only its agent. */
char *cv_figure_task_name(const CvTaskCard *task);

/* Adds one glyph. */
void cv_figure_add_status(CvLine *line, const CvTaskCard *task);

/* Returns the task's current call, or a word for its state, borrowed until the next event. */
const char *cv_figure_activity(const CvTaskCard *task);
CvInk cv_figure_activity_ink(const CvTaskCard *task);
