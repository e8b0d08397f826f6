/* Shares the screen out among the panes, and has each draw itself. */
#pragma once

#include "ui/terminal/state.h"

void cv_frame_draw(CvTerminalUi *ui, CvCanvas *canvas);
