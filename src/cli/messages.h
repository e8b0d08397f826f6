/* The messages that a run starts with, from the command line and standard input. */
#pragma once

#include "cli/run_options.h"
#include "cli/setup.h"

/* Returns them as an owned array of CvCommand, with slash commands expanded and the attachments
 * after the first. With none given, it is an error unless there `may_be_none`. Blocks. */
GPtrArray *cv_messages_read(const CvRunOptions *options, const CvSetup *setup, bool may_be_none,
                            GError **error);
