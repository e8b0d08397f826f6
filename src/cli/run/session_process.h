/* What every process that runs a session has around it: the control socket, and the signals that
 * end it. Ctrl+C stops the work; SIGTERM and SIGHUP leave it to be resumed. A second signal ends
 * the process at once, and leaves the cleaning up to the keepers. */
#pragma once

#include "cli/stop_signals.h"
#include "serve/control/server.h"

typedef struct {
    CvListener tap; /* first, so the handle converts back */
    CvSession *session;
    CvControlServer *control; /* NULL, after a warning, if there can be no socket */
    CvStopSignals signals;
    int signal_number; /* of the first, or 0 */
    CvSoon *on_change;
    bool is_detached;
} CvSessionProcess;

/* Makes the session on the loop of `on_change`, which it borrows, and schedules that when a signal
 * has come and when the session has finished. The process must not move from now on. */
void cv_session_process_start(CvSessionProcess *process, const CvSessionOptions *options,
                              CvSoon *on_change);

/* Not while the terminal UI is open, which watches them itself. */
void cv_session_process_watch_signals(CvSessionProcess *process);

/* The session has no terminal from now on. It ends once it is idle and no UI is attached. */
void cv_session_process_detach(CvSessionProcess *process);

/* Only once the session is finished. Sets `error` to a failure of the store that the user has not
 * been told of: one that ended no turn, or any in a detached session. */
void cv_session_process_clear(CvSessionProcess *process, GError **error);
