/* Lays out Markdown on a page. The text may stop anywhere, as a reply does while it streams. */
#pragma once

#include "ui/terminal/text/page.h"

/* Adds to `page`. `text` may be any bytes, and need not end in a NUL. */
void cv_markdown_lay_out(CvPage *page, const char *text, size_t length);
