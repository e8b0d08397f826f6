/* Gathers one line at a time from bytes that come in pieces. Does no I/O. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GString *text;    /* the line so far, without its newline */
    size_t max_bytes; /* of `text` */
    bool is_too_long; /* the rest of this line is dropped */
} CvLineBuffer;

/* Returns an empty buffer, which must be cleared. */
CvLineBuffer cv_line_buffer_start(size_t max_bytes);

/* Takes the bytes from `*next` to the first newline, or else to `end`, and moves `*next` past them.
 * Returns whether the line is whole; it must then be dropped before more is gathered. */
bool cv_line_buffer_gather(CvLineBuffer *line, const char **next, const char *end);

/* Begins the next line, and frees the memory that a long line took. */
void cv_line_buffer_drop(CvLineBuffer *line);

void cv_line_buffer_clear(CvLineBuffer *line);
