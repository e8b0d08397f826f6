/* How an entry of a log looks. */
#pragma once

#include "ui/terminal/model/log.h"
#include "ui/terminal/text/page.h"

/* As the first glyph of a line, this marks where a spinner is to be drawn. */
#define CV_SPINNER_PLACE "⠿"

/* Returns an owned page, with the gap that separates it from the previous entry. The log must still
 * hold entry `number`. */
CvPage *cv_entry_lay_out(const CvLog *log, size_t number, int width, bool is_expanded);
