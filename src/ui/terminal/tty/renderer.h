/* Uses curses to compute the bytes that take a terminal from one frame to the next. curses writes
 * them to memory, because writing to a slow terminal would block the loop. A process has one
 * renderer at a time. */
#pragma once

#include "ui/terminal/tty/canvas.h"

typedef struct CvRenderer CvRenderer;

/* Returns an owned renderer, or fails if $TERM names no terminal that can move its cursor. Sets
 * LC_CTYPE to UTF-8. */
CvRenderer *cv_renderer_new(GError **error);

/* Appends nothing if the frame is unchanged. The first frame enters the alternate screen. */
void cv_renderer_paint(CvRenderer *renderer, const CvCanvas *frame, GString *out);

/* Returns the borrowed bytes that put the terminal back as it was. */
const char *cv_renderer_reset_sequence(const CvRenderer *renderer);

/* Makes the next frame redraw the whole screen. */
void cv_renderer_forget(CvRenderer *renderer);

/* Makes the next frame set the terminal up again, as it must after the reset sequence. */
void cv_renderer_start_over(CvRenderer *renderer);

void cv_renderer_free(CvRenderer *renderer);
