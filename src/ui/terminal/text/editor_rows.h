/* Where an editor's text breaks into characters as a person sees them, and into rows. */
#pragma once

#include "ui/terminal/text/line.h"

/* The offsets around one character with its marks, or one emoji with all its parts. */
size_t cv_cluster_end(const GString *text, size_t start);
size_t cv_cluster_start(const GString *text, size_t end);

/* Starts zeroed. */
typedef struct {
    GArray *starts; /* the offset of each row */
    int width;
    /* The text before this offset is unchanged since it was wrapped; SIZE_MAX if all of it is. Code
     * that changes the text must lower it. */
    size_t valid_bytes;
} CvEditorRows;

/* Wraps what has changed. Afterwards there is at least one row. */
void cv_editor_rows_update(CvEditorRows *rows, const GString *text, int width);

int cv_editor_rows_count(const CvEditorRows *rows);
size_t cv_editor_rows_start(const CvEditorRows *rows, int row);

/* The row that holds `offset`. */
int cv_editor_rows_find(const CvEditorRows *rows, size_t offset);

void cv_editor_rows_clear(CvEditorRows *rows);
