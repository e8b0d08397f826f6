/* A plain table. Text is aligned left and figures right; the last column gets the spare width. */
#pragma once

#include "view/look.h"

typedef struct {
    const char *heading;
    bool is_figure;
} CvColumn;

typedef struct CvGrid CvGrid;

/* Returns an owned grid. `columns` ends with a zeroed column, and must outlive the grid. */
CvGrid *cv_grid_new(const CvColumn *columns);

/* Adds the next cell, row by row. Takes `text`, which is one printable line. */
void cv_grid_add(CvGrid *grid, CvStyle style, char *text);

/* Appends the headings and the rows, a line each. The last row must be whole. */
void cv_grid_append(GString *out, const CvGrid *grid, CvLook look);

void cv_grid_free(CvGrid *grid);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvGrid, cv_grid_free)
