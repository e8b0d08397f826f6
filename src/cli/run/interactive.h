/* Runs a session with the terminal UI in front of it. */
#pragma once

#include "runtime/session/session.h"

typedef struct {
    CvSessionOptions session;
    const GPtrArray *commands; /* of CvCommand, to start with */
    const char *warnings;      /* or NULL */
} CvInteractiveOptions;

/* After cv_detach_prepare. Returns the exit code, and says whether the user asked for a new
 * session. Signals act as they do on a headless run. */
int cv_interactive_run(const CvInteractiveOptions *options, bool *wants_another);
