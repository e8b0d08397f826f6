/* How the terminal UI comes to its end. */
#pragma once

#include "ui/terminal/state.h"

/* For CV_UI_QUIT and CV_UI_NEW_SESSION. Asks first if there is work that it would stop. Called
 * again, it takes that for a yes, and while the session is ending, it waits no longer. */
void cv_leave(CvTerminalUi *ui, CvUiEnding ending);

/* SIGINT stops the session, and SIGTERM and SIGHUP suspend it; one that is only attached to runs
 * on. A second signal, other than SIGHUP, leaves without waiting. */
void cv_leave_by_signal(CvTerminalUi *ui, int signal_number);

/* Calls on_end, unless that has run. To be called when the session has finished. */
void cv_leave_now(CvTerminalUi *ui);

/* Stops a turn that began after the user chose to leave, for a message sent just before. `user` is
 * the UI. */
void cv_leave_late_turn(void *user);
