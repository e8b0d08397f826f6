/* Finds the descendants of this process through /proc. */
#pragma once

/* Sends `signal_number` to each living descendant, or nothing for 0, and returns their count. */
int cv_descendants_signal(int signal_number);
