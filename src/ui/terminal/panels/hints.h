/* The last row of the screen: the keys that matter now, or a passing message. */
#pragma once

#include "ui/terminal/state.h"

void cv_hints_draw(const CvTerminalUi *ui, CvCanvas *canvas, CvRect area);
