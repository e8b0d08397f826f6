/* Writes to a descriptor without ever blocking the loop.
 *
 * A thread does the writing, because standard output is shared with other programs and so cannot
 * be made non-blocking. */
#pragma once

#include "base/loop.h"

typedef struct CvOutput CvOutput;

/* Returns an owned writer, for the loop's thread alone. It never closes `descriptor`. `on_change`
 * runs on the loop when the queue has emptied or a write has failed. */
CvOutput *cv_output_new(uv_loop_t *loop, int descriptor, CvCallback on_change, void *user);

/* Queues a copy of `text`. It always fits: producers bound the queue by cv_output_is_full. */
void cv_output_write(CvOutput *output, const char *text, size_t length);

/* Whether more than 1 MiB waits. */
bool cv_output_is_full(CvOutput *output);
bool cv_output_is_empty(CvOutput *output);

/* The errno of the write that failed, or 0. After a failure, text is discarded. */
int cv_output_error(CvOutput *output);

/* Drops what is unwritten, even if the reader is stuck. */
void cv_output_free(CvOutput *output);
