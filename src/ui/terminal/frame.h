/* Divides the screen among the panes, and has each pane draw itself. */
#pragma once

#include "ui/terminal/state.h"

/* The view model must have its root. Records in `ui` where each pane went, for the mouse. */
void cv_frame_draw(CvTerminalUi *ui, CvCanvas *canvas);
