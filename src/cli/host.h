/* What every process that runs a session has around it: the control socket, and the signals that
 * end it. Ctrl+C stops the work; SIGTERM and SIGHUP leave it to be resumed. A second signal ends
 * the process at once, and leaves the cleaning up to the keepers. */
#pragma once

#include "cli/stop_signals.h"
#include "serve/control_server.h"

typedef struct {
    CvListener tap; /* first, so the handle converts back */
    CvSession *session;
    CvControlServer *control; /* NULL, after a warning, if there can be no socket */
    int signal_number;        /* of the first, or 0 */
    CvStopSignals signals;
    CvSoon *on_change;
} CvHost;

/* Schedules `on_change` when a signal has come, and when the session has finished. */
void cv_host_start(CvHost *host, const CvSessionOptions *options, CvSoon *on_change);

/* Unless the terminal UI is doing that. */
void cv_host_watch_signals(CvHost *host);

/* The session has no terminal from now on. It ends once it is idle and no UI is attached. */
void cv_host_detach(CvHost *host);

/* Only once the session is finished. Sets `error` to its untold failure, if it has one. */
void cv_host_clear(CvHost *host, GError **error);
