/* Quits the terminal UI, and decides what happens to the session. */
#pragma once

#include "ui/terminal/state.h"

/* Quits with CV_UI_QUIT or CV_UI_NEW_SESSION, asking first if that would stop any work. A second
 * call counts as a yes, and a call while the session is ending stops waiting for it. */
void cv_quit(CvTerminalUi *ui, CvUiEnding ending);

/* SIGINT stops the session, and SIGTERM and SIGHUP suspend it; an attached session keeps running. A
 * second signal, other than SIGHUP, quits without waiting. */
void cv_quit_by_signal(CvTerminalUi *ui, int signal_number);

/* Calls on_end, unless it has already run. Call this when the session has finished. */
void cv_quit_now(CvTerminalUi *ui);

/* Stops a turn that an earlier message began after the user chose to quit. `user` is the UI. */
void cv_quit_stop_late_turn(void *user);
