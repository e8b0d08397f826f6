/* Reads what goes with a run's first message: the files of --attach, and piped standard input. */
#pragma once

#include "cli/run/run_options.h"

/* Returns the owned text to put after that message, which is empty if there is nothing. Blocks. */
char *cv_attachments_read(const CvRunOptions *options, GError **error);
