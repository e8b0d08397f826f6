/* Runs a program to its end and keeps its output, for a thread or a command that has no loop. */
#pragma once

#include <stdatomic.h>

#include "io/process.h"

typedef struct {
    const GPtrArray *input; /* or NULL; each string is written with its NUL */
    int patience_s;
    const atomic_bool *is_cancelled; /* or NULL; setting it stops the program */
    size_t max_bytes;                /* of each output, roughly; the rest is dropped */
    GString *output;
    GString *errors; /* or NULL, to merge them into the output */

    /* These are the results. */
    int wait_status;
    bool has_timed_out;
    bool was_cancelled;
} CvCapture;

/* Blocks until the program has ended. Fails if the program cannot be run. */
bool cv_process_capture(const CvProcessOptions *options, CvCapture *capture, GError **error);
