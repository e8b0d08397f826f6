/* Turns a web page into what a model reads. Does no I/O. */
#pragma once

#include <gumbo.h>
#include <stdbool.h>

/* Returns owned Markdown, with links made absolute from `url`, or else plain text. Scripts, styles
 * and hidden elements are left out. */
char *cv_html_render(const GumboNode *root, const char *url, bool as_markdown);
