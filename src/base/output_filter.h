/* Turns what a program printed for a terminal into the text that the terminal would be left with:
 * no escape sequences, and only the last state of a line that was drawn again and again. */
#pragma once

#include <glib.h>

typedef struct CvOutputFilter CvOutputFilter;

/* `bytes` is borrowed for the call. */
typedef void (*CvOutputFn)(const char *bytes, size_t length, void *user);

/* Returns an owned filter, which passes its text to `pass`. */
CvOutputFilter *cv_output_filter_new(CvOutputFn pass, void *user);

/* The output may be split anywhere. */
void cv_output_filter_feed(CvOutputFilter *filter, const char *bytes, size_t length);

/* Passes on the rest and frees the filter. Returns how many times a line was redrawn. */
size_t cv_output_filter_finish(CvOutputFilter *filter);
