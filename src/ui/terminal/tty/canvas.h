/* One frame, as a grid of cells. Whatever is drawn outside it is dropped. Does no I/O. */
#pragma once

#include <wchar.h>

#include "ui/terminal/text/page.h"
#include "ui/terminal/tty/rect.h"

typedef struct {
    wchar_t text[5]; /* a character and its marks; empty in the right half of a wide character */
    CvInk ink;
} CvCell;

/* Starts zeroed. */
typedef struct {
    int width;
    int height;
    CvCell *cells;
    bool has_cursor;
    int cursor_x;
    int cursor_y;
} CvCanvas;

/* Makes the canvas blank, at this size. */
void cv_canvas_reset(CvCanvas *canvas, int width, int height);

/* Draws `line` on a row of `area`, as far as it fits. */
void cv_canvas_put(CvCanvas *canvas, CvRect area, int row, const CvLine *line);
void cv_canvas_put_text(CvCanvas *canvas, CvRect area, int row, CvInk ink, const char *text);

/* Draws the lines of `page` from `top` on. */
void cv_canvas_put_page(CvCanvas *canvas, CvRect area, const CvPage *page, int top);

/* Draws an empty box with a title, which may be "". */
void cv_canvas_box(CvCanvas *canvas, CvRect box, CvInk ink, const char *title);

typedef enum {
    CV_CORNER_TOP_RIGHT,
    CV_CORNER_BOTTOM_LEFT,
    CV_CORNER_BOTTOM_RIGHT,
} CvCorner;

/* Writes into the border of `box`. An empty `text` writes nothing. */
void cv_canvas_caption(CvCanvas *canvas, CvRect box, CvCorner corner, CvInk ink, const char *text);

/* Marks on the right border which of `total` rows are in view, unless all are. */
void cv_canvas_scrollbar(CvCanvas *canvas, CvRect box, CvInk ink, int top, int shown, int total);

/* Dims everything drawn so far, as a background for what is drawn next. */
void cv_canvas_fade(CvCanvas *canvas);

/* Frees the cells, and leaves the canvas zeroed. */
void cv_canvas_clear(CvCanvas *canvas);
