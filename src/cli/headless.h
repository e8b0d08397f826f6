/* Runs a session to its end with no one to ask, printing as it goes. */
#pragma once

#include "runtime/session.h"
#include "ui/printer.h"

typedef struct {
    CvSessionOptions session;
    const GPtrArray *commands; /* of CvCommand */
    const GPtrArray *items;    /* the lines of --each, or NULL */
    CvPrintMode print_mode;
    bool fail_on_task_error;
} CvHeadlessOptions;

/* Returns the exit code. A first SIGINT, SIGTERM or SIGHUP stops every task and lets the output
 * finish; a second ends the process at once, and leaves the cleaning up to the keepers. */
int cv_headless_run(const CvHeadlessOptions *options);
