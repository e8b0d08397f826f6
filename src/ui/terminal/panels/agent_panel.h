/* A row for each agent: how many of its tasks are at work, its model, its context and its cost. */
#pragma once

#include "ui/terminal/model/view_model.h"
#include "ui/terminal/text/list.h"

/* The items of `list` are the view model's agents. */
void cv_agent_panel_draw(CvList *list, const CvViewModel *view_model, CvCanvas *canvas, CvRect box,
                         bool has_focus);
