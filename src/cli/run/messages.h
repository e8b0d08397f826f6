/* Reads the messages that a run starts with, from the command line and standard input. */
#pragma once

#include "cli/run/run_options.h"
#include "cli/setup/setup.h"

typedef enum {
    CV_MESSAGES_REQUIRED,
    CV_MESSAGES_OPTIONAL, /* A resumed session or a terminal UI needs no message. */
} CvMessageNeed;

/* Returns the messages as an owned array of CvCommand, with slash commands expanded and attachments
 * after the first. Fails if there are attachments and no message to carry them. Blocks. */
GPtrArray *cv_messages_read(const CvRunOptions *options, const CvSetup *setup, CvMessageNeed need,
                            GError **error);

/* Does the same with `attached`, which may be NULL, in place of the attachments. */
GPtrArray *cv_messages_read_with(const CvRunOptions *options, const CvSetup *setup,
                                 CvMessageNeed need, const char *attached, GError **error);

/* Fails if there are attachments. A run that sends no message calls this. */
bool cv_messages_refuse_attachments(char *const *attachments, GError **error);
