/* A text field of several lines, with readline's keys and a history. */
#pragma once

#include "ui/terminal/tty/canvas.h"
#include "ui/terminal/tty/input_decoder.h"

typedef struct CvEditor CvEditor;

CvEditor *cv_editor_new(void);
void cv_editor_free(CvEditor *editor);

/* Returns valid UTF-8, borrowed until the next change. */
const char *cv_editor_text(const CvEditor *editor);

/* `text` must be valid UTF-8. The cursor goes to its end. */
void cv_editor_set_text(CvEditor *editor, const char *text);

/* Moves the text into the history. */
void cv_editor_commit(CvEditor *editor);

/* Whether the text is an unedited entry from the history. */
bool cv_editor_is_recalling(const CvEditor *editor);

/* Ignores input that is not for editing, such as Enter. */
void cv_editor_apply(CvEditor *editor, const CvInputEvent *input);

/* The rows that the whole text takes at this width. */
int cv_editor_measure(CvEditor *editor, int width);

/* Draws the rows around the cursor, and with `has_focus` puts the canvas's cursor there. */
void cv_editor_draw(CvEditor *editor, CvCanvas *canvas, CvRect area, bool has_focus);
