/* --debug and --log-file, which covey run, serve and worker share. */
#pragma once

#include "cli/flags.h"

/* Opens the log if either flag was given, and prints its path if covey chose that path. */
bool cv_debug_flags_apply(const CvFlags *flags, GError **error);

/* Closes the log if it is open, and prints an error if the log is not whole. */
void cv_debug_flags_close_log(void);
