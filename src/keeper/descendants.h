/* Finds the descendants of this process through /proc. */
#pragma once

/* Sends `signal_number` to each descendant, and returns how many were alive. */
int cv_descendants_signal(int signal_number);
