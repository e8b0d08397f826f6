/* The tokens and the cost of the whole session, and its safety mode. */
#pragma once

#include "ui/terminal/model/view_model.h"
#include "ui/terminal/tty/canvas.h"

enum {
    CV_TOTALS_HEIGHT = CV_BOX_ROWS + 1
};

void cv_totals_draw(const CvViewModel *view_model, CvCanvas *canvas, CvRect box);

/* Returns the totals as an owned line, for a screen with no room for the panels. */
char *cv_totals_summary(const CvViewModel *view_model);
