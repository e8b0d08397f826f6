/* Takes each stroke to the part of the screen that it is meant for. */
#pragma once

#include "ui/terminal/state.h"

/* Only once the scene has its root. */
void cv_input_apply(CvTerminalUi *ui, const CvStroke *stroke);
