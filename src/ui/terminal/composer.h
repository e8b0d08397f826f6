/* The editor's box: messages to the root or to a task, and the completion of commands. */
#pragma once

#include "ui/terminal/state.h"

/* The height of the box at this width, if it may take `max_height`. */
int cv_composer_measure(CvTerminalUi *ui, int width, int max_height);

/* Completions are drawn over what lies above the box. */
void cv_composer_draw(CvTerminalUi *ui, CvCanvas *canvas, CvRect box);

bool cv_composer_is_completing(const CvTerminalUi *ui);

void cv_composer_apply(CvTerminalUi *ui, const CvInputEvent *input);

/* Sends the next message to `task`, and keeps the draft for the root meanwhile. If `task` is the
 * root, this only gives the editor the focus. */
void cv_composer_address(CvTerminalUi *ui, CvTaskCard *task);
