/* Runs a session with the terminal UI in front of it. */
#pragma once

#include "runtime/session/session.h"

typedef struct {
    CvSessionOptions session;
    const GPtrArray *commands; /* The session starts with each CvCommand in this array. */
    const char *warnings;      /* This may be NULL. */
} CvInteractiveOptions;

/* Call this after cv_detach_prepare. It returns the exit code, and says whether the user asked for
 * a new session. Signals act as they do on a headless run. */
int cv_interactive_run(const CvInteractiveOptions *options, bool *wants_another);
