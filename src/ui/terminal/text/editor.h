/* A text field of several lines, with readline's keys and a history. */
#pragma once

#include "ui/terminal/tty/canvas.h"
#include "ui/terminal/tty/input_decoder.h"

typedef struct CvEditor CvEditor;

/* Returns an owned, empty editor. */
CvEditor *cv_editor_new(void);
void cv_editor_free(CvEditor *editor);

/* Borrowed until the next change; valid UTF-8. */
const char *cv_editor_text(const CvEditor *editor);

/* `text` must be valid UTF-8. The cursor goes to its end. */
void cv_editor_set_text(CvEditor *editor, const char *text);

/* Moves the text into the history. */
void cv_editor_commit(CvEditor *editor);

/* Whether the text is as the history gave it. */
bool cv_editor_is_recalling(const CvEditor *editor);

/* Takes no notice of a stroke that is not for editing, such as Enter. */
void cv_editor_apply(CvEditor *editor, const CvInputEvent *stroke);

/* The rows that the whole text takes at this width. */
int cv_editor_measure(CvEditor *editor, int width);

/* Draws the rows around the cursor, and with `has_focus` puts the canvas's cursor there. */
void cv_editor_draw(CvEditor *editor, CvCanvas *canvas, CvRect area, bool has_focus);
