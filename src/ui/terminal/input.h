/* Takes each stroke to the part of the screen that it is meant for. */
#pragma once

#include "ui/terminal/state.h"

/* Only once the view model has its root. */
void cv_input_apply(CvTerminalUi *ui, const CvInputEvent *stroke);
