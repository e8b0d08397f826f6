/* Puts the terminal back when a signal is about to kill the process. */
#pragma once

#include <termios.h>

/* Until the handler is disarmed, such a signal first writes `reset_sequence` and sets `modes`, and
 * then has its usual effect. Both arguments are borrowed until then. */
void cv_tty_restore_arm(int descriptor, const struct termios *modes, const char *reset_sequence);

void cv_tty_restore_disarm(void);
