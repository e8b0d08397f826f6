/* Lays out cells in columns that fit a page. */
#pragma once

#include "ui/terminal/text/page.h"

typedef struct CvTable CvTable;

typedef enum {
    CV_ALIGN_LEFT,
    CV_ALIGN_RIGHT,
} CvAlignment;

/* Returns an owned table of one column or more. The first row holds the headings. */
CvTable *cv_table_new(guint columns);

/* Cells are added row by row. Takes `text`. A column has the alignment of its last cell. */
void cv_table_add_cell(CvTable *table, CvLine *text, CvAlignment alignment);

/* Wraps the widest columns. If even that will not do, each row becomes a list of its cells. */
void cv_table_lay_out(const CvTable *table, CvPage *page);

void cv_table_free(CvTable *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvTable, cv_table_free)
