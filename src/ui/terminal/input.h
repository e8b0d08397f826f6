/* Takes each stroke to the part of the screen that it is meant for. */
#pragma once

#include "ui/terminal/state.h"

/* Only once the scene has its root. */
void cv_input_apply(CvTerminalUi *ui, const CvStroke *stroke);

/* Whether the pane can have the focus now. */
bool cv_input_can_focus(const CvTerminalUi *ui, CvPane pane);
