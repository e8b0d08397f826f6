/* Runs a session to its end with no one to ask, printing as it goes. */
#pragma once

#include "runtime/session/session.h"
#include "ui/print/printer.h"

typedef struct {
    CvSessionOptions session;
    const GPtrArray *commands; /* Each element is a CvCommand. */
    const GPtrArray *items;    /* These are the lines of --each, or NULL. */
    CvPrintMode print_mode;
    bool fail_on_task_error;
} CvHeadlessOptions;

/* Borrows all of `options`, prints its own errors, and returns the exit code. */
int cv_headless_run(const CvHeadlessOptions *options);
