/* A tool call as a person reads it. */
#pragma once

#include "base/json.h"
#include "ui/terminal/text/page.h"

/* Returns an owned line that says what the call is about, without the tool's name. */
char *cv_call_text_subject(const json_t *arguments);

/* Whether the details of a call to `tool` include a diff. Accepts NULL. */
bool cv_call_text_is_edit(const char *tool);

/* Returns owned lines that hold all the arguments, edits as a diff. Each line starts with a sign
 * that tells cv_call_text_lay_out its kind. */
char *cv_call_text_details(const char *tool, const json_t *arguments);

/* Returns the details of a write_file over a file that holds `old_text`, as a diff. */
char *cv_call_text_rewrite_details(const json_t *arguments, const char *old_text);

/* Like cv_call_text_details, but text past `max_bytes` is replaced by a line that counts it. */
char *cv_call_text_brief_details(const char *tool, const json_t *arguments, size_t max_bytes);

typedef enum {
    CV_CALL_WHOLE,
    CV_CALL_DIFF, /* without the other arguments */
} CvCallPart;

/* Lays out lines of details, each after `margin`. */
void cv_call_text_lay_out(CvPage *page, const char *margin, const char *details, CvCallPart part);
