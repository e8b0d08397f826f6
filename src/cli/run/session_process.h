/* Every process that runs a session has a control socket, and handles the signals that end it.
 * Ctrl+C stops the work; SIGTERM and SIGHUP leave it to be resumed. A second signal ends the
 * process at once, and leaves the cleaning up to the keepers. */
#pragma once

#include "cli/stop_signals.h"
#include "serve/control/server.h"

typedef struct {
    CvListener tap; /* This comes first, so the handle converts back. */
    CvSession *session;
    CvControlServer *control; /* This is NULL if no socket could be made. */
    CvStopSignals signals;
    int signal_number; /* This is the first signal, or 0. */
    CvSoon *on_change;
    bool is_detached;
} CvSessionProcess;

/* Makes the session on the loop of `on_change`, which is borrowed. Schedules `on_change` after a
 * signal and when the session has finished. The struct must not move from now on. */
void cv_session_process_start(CvSessionProcess *process, const CvSessionOptions *options,
                              CvSoon *on_change);

/* Do not call this while the terminal UI is open, since the UI watches the signals itself. */
void cv_session_process_watch_signals(CvSessionProcess *process);

/* The session has no terminal from now on. It ends once it is idle and no UI is attached. */
void cv_session_process_detach(CvSessionProcess *process);

/* Call this once the session is finished. It sets `error` to a store failure that the user has not
 * seen, which is a failure that ended no turn, or any failure in a detached session. */
void cv_session_process_clear(CvSessionProcess *process, GError **error);
