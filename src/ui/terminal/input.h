/* Routes each input event to the part of the screen that it is meant for. */
#pragma once

#include "ui/terminal/state.h"

/* The view model must have its root. */
void cv_input_apply(CvTerminalUi *ui, const CvInputEvent *input);
