/* A harness keeps its conversation itself. This is what covey needs to go on with it. */
#pragma once

#include <glib.h>

/* Starts zeroed. */
typedef struct {
    char *session;    /* the CLI's ID for the conversation, or NULL */
    GString *unsaved; /* the messages that the CLI is not known to have kept, or NULL */
} CvHarnessHistory;

/* Copies `message` to the end of `unsaved`. */
void cv_harness_history_add(CvHarnessHistory *history, const char *message);

/* Notes that the CLI has saved every message under the ID `session`; NULL keeps the last ID. */
void cv_harness_history_settle(CvHarnessHistory *history, const char *session);

void cv_harness_history_clear(CvHarnessHistory *history);
