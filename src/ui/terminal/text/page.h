/* Lines that have been wrapped to one width. */
#pragma once

#include "ui/terminal/text/line.h"

typedef struct {
    GPtrArray *lines; /* CvLine */
    int width;
} CvPage;

/* Returns an owned, empty page, at least one column wide. */
CvPage *cv_page_new(int width);
void cv_page_free(CvPage *page);

int cv_page_height(const CvPage *page);

/* The line is borrowed from the page. */
CvLine *cv_page_line(const CvPage *page, int index);

/* Adds a line that starts with `text`, and returns it, borrowed, to be continued. */
CvLine *cv_page_add_line(CvPage *page, CvInk ink, const char *text);

/* Adds `text`, broken at newlines and between words. Its first line starts with `first_margin`,
 * and the others with `margin`, which is as wide. */
void cv_page_wrap(CvPage *page, const CvLine *first_margin, const CvLine *margin,
                  const CvLine *text);

/* Adds `text` beside `label`, with a hanging indent. NULL counts as "". */
void cv_page_add_labelled(CvPage *page, CvInk label_ink, const char *label, CvInk ink,
                          const char *text);

void cv_page_add_text(CvPage *page, CvInk ink, const char *text);

/* Adds a bold heading, after a blank line unless the page is empty. */
void cv_page_add_heading(CvPage *page, const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvPage, cv_page_free)
