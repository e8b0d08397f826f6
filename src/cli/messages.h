/* The messages of a headless run, from the command line and standard input. */
#pragma once

#include "cli/run_options.h"
#include "runtime/roster.h"

/* Returns them owned and NULL-terminated, with the commands of `root` expanded and the attachments
 * after the first. Blocks. */
char **cv_messages_read(const CvRunOptions *options, const CvAgent *root, GError **error);
