/* Decides which keys reach a question, so that none typed for the editor answers it.
 *
 * A question is announced for a moment before it opens, which gives the user time to notice it. The
 * user may also type without looking, so a letter or a digit answers only if no further text
 * follows at once. */
#pragma once

#include "ui/terminal/state.h"

/* Brings `question` in line with the view model's queue. */
void cv_answering_update(CvTerminalUi *ui);

/* The callback of `question_timer`. */
void cv_answering_on_timer(void *user);

/* Call this first for all input. Returns whether it consumed input that followed a held key. */
bool cv_answering_intercept(CvTerminalUi *ui, const CvInputEvent *input);

/* Applies input in the question's pane. */
void cv_answering_apply(CvTerminalUi *ui, const CvInputEvent *input);
