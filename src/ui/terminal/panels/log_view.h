/* A window on a log. It follows the end until it is scrolled, and lays out only what it shows. */
#pragma once

#include "ui/terminal/model/log.h"
#include "ui/terminal/tty/canvas.h"

typedef struct {
    size_t entry;
    int line;
} CvLogPlace;

typedef struct {
    CvLog *log; /* borrowed, or NULL */
    bool is_expanded;
    bool is_scrolled;
    CvLogPlace top;
    CvRect area;         /* where it was last drawn */
    GHashTable *layouts; /* by entry number */
} CvLogView;

void cv_log_view_init(CvLogView *view);
void cv_log_view_clear(CvLogView *view);

/* Shows the end of `log`, which is borrowed or NULL. Does nothing if `log` is already shown. */
void cv_log_view_show(CvLogView *view, CvLog *log);

/* The view must have a log. `spinner` is the mark of a running call. */
void cv_log_view_draw(CvLogView *view, CvCanvas *canvas, CvRect area, const char *spinner);

/* `rows` is what cv_input_event_rows gives. */
void cv_log_view_scroll(CvLogView *view, int rows);

/* Expands or collapses the entry that was drawn on row `y` of the screen. */
void cv_log_view_toggle(CvLogView *view, int y);
