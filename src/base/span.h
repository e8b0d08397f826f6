/* The ranges of a byte string that are replaced by a mask when it is shown. */
#pragma once

#include <glib.h>

typedef struct {
    size_t start;
    size_t end;       /* just past it */
    const char *mask; /* static */
} CvSpan;

/* Returns an owned, empty array of CvSpan. */
GArray *cv_spans_new(void);

void cv_spans_add(GArray *spans, size_t start, size_t end, const char *mask);

/* Sorts the spans and joins those that overlap, as the functions below require. */
void cv_spans_sort(GArray *spans);

/* Returns the first span that overlaps the bytes from `start` up to `end`, or NULL. If those two
 * are equal, returns the span that a cut there would split. */
const CvSpan *cv_spans_overlapping(const GArray *spans, size_t start, size_t end);

/* Appends `bytes` from `start` up to `end`, with a whole mask for any part of a span. */
void cv_spans_append_masked(GString *out, const GArray *spans, const char *bytes, size_t start,
                            size_t end);
