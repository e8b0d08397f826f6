/* A tool call as a person reads it. */
#pragma once

#include "base/json.h"
#include "ui/terminal/page.h"

/* Returns an owned line that says what the call is about, without the tool's name. */
char *cv_call_text_subject(const json_t *arguments);

bool cv_call_text_is_edit(const char *tool);

/* Returns owned lines that hold all the arguments, edits as a diff. Each line starts with a sign
 * that tells cv_call_text_lay_out its kind. */
char *cv_call_text_details(const char *tool, const json_t *arguments);

/* Sets such lines after `margin`. With `only_diff`, other arguments are left out. */
void cv_call_text_lay_out(CvPage *page, const char *margin, const char *details, bool only_diff);
