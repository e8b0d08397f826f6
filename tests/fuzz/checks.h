/* What several fuzz targets need: a file to read, and checks on what a user would be shown. */
#pragma once

#include "core/event.h"
#include "ui/terminal/model/log.h"
#include "ui/terminal/text/page.h"

/* Writes a file in the present directory, which is an empty one of this process's own. */
void cv_fuzz_write(const char *name, const char *bytes, size_t length);

/* Aborts unless `text` is NULL or valid UTF-8. */
void cv_fuzz_assert_text(const char *text);

/* Also aborts if it could drive a terminal. */
void cv_fuzz_assert_printable(const char *text);

/* Abort if a control character is on the page, or on that of any entry of the log. */
void cv_fuzz_assert_page_is_harmless(const CvPage *page);
void cv_fuzz_assert_log_is_harmless(const CvLog *log, int width);

/* Aborts unless each line that --json prints for `event` is a JSON object. */
void cv_fuzz_assert_json_lines(const CvEvent *event);
