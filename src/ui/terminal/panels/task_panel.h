/* The tree of tasks. It draws only the rows in view, with as many columns as fit. */
#pragma once

#include "ui/terminal/model/view_model.h"
#include "ui/terminal/text/list.h"

/* Starts zeroed. Until the user moves the selection, the first live task is kept in view. */
typedef struct {
    CvList list;
    CvTaskCard *selected; /* NULL while there is no task */
    bool is_steered;      /* the user has moved the selection */
    bool is_inspected;    /* the Inspector is open on the selected task */
} CvTaskPanel;

void cv_task_panel_draw(CvTaskPanel *panel, CvViewModel *view_model, CvCanvas *canvas, CvRect box,
                        bool has_focus);

/* Works like cv_list_apply. */
bool cv_task_panel_apply(CvTaskPanel *panel, CvViewModel *view_model, const CvInputEvent *input);

/* Selects the next task that failed or was denied a call, going round the tree. `step` is 1, or -1
 * for the previous. */
void cv_task_panel_jump(CvTaskPanel *panel, CvViewModel *view_model, int step);
