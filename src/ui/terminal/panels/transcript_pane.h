/* One conversation in a box: the chat, or a transcript in the Inspector. */
#pragma once

#include "ui/terminal/model/view_model.h"
#include "ui/terminal/panels/log_view.h"
#include "ui/terminal/tty/input_decoder.h"

/* `task` may be NULL, for a box with nothing to show. */
void cv_transcript_pane_draw(CvLogView *view, CvTaskCard *task, CvCanvas *canvas, CvRect box,
                             bool has_focus);

/* Scrolls, or expands what is clicked. */
void cv_transcript_pane_apply(CvLogView *view, const CvInputEvent *input);
