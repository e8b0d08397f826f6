/* Shares the screen out among the panes, and has each draw itself. */
#pragma once

#include "ui/terminal/state.h"

/* Only once the view model has its root. Notes in `ui` where each pane went, for the mouse. */
void cv_frame_draw(CvTerminalUi *ui, CvCanvas *canvas);
