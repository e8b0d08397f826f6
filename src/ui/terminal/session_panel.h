/* The totals of the session, and a row for each agent. */
#pragma once

#include "ui/terminal/list.h"
#include "ui/terminal/scene.h"

enum {
    CV_TOTALS_HEIGHT = 3
};

void cv_totals_draw(const CvScene *scene, CvCanvas *canvas, CvRect box);

/* Returns the totals as an owned line, for a screen with no room for the panels. */
char *cv_totals_summary(const CvScene *scene);

void cv_agent_panel_draw(CvList *list, const CvScene *scene, CvCanvas *canvas, CvRect box,
                         bool has_focus);
