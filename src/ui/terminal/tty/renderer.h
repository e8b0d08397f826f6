/* Has curses work out the bytes that take a terminal from one frame to the next.
 *
 * curses writes them to memory and never touches the terminal, whose reader may be slow: that would
 * block the loop. A process has one painter at a time. */
#pragma once

#include "ui/terminal/tty/canvas.h"

typedef struct CvPainter CvPainter;

/* Returns an owned painter, or fails if $TERM names no terminal that can move its cursor. Sets
 * LC_CTYPE to UTF-8. */
CvPainter *cv_painter_new(GError **error);

/* Appends nothing if the frame is the same as the last. The first enters the alternate screen. */
void cv_painter_paint(CvPainter *painter, const CvCanvas *frame, GString *out);

/* The borrowed bytes that put the terminal back as it was. */
const char *cv_painter_farewell(const CvPainter *painter);

/* Makes the next frame a whole one. */
void cv_painter_forget(CvPainter *painter);

/* Makes the next frame a first one again, as it must be after the farewell. */
void cv_painter_start_over(CvPainter *painter);

void cv_painter_free(CvPainter *painter);
