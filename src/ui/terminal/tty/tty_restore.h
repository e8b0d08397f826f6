/* Puts the terminal back when a signal is about to kill the process. */
#pragma once

#include <termios.h>

/* Until it is disarmed, such a signal first has `farewell` written and `modes` set, and then does
 * what it would have done. Both are borrowed that long. */
void cv_tty_restore_arm(int descriptor, const struct termios *modes, const char *farewell);

void cv_tty_restore_disarm(void);
