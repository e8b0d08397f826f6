/* What the world tells a session. Commands are queued, so sending one never runs anything. */
#pragma once

#include <glib.h>

typedef enum {
    /* These wait for those of them that were sent earlier. */
    CV_COMMAND_MESSAGE, /* a turn for the root */
    CV_COMMAND_SWITCH,  /* the agent named by `text` takes over the root's conversation */

    CV_COMMAND_FINISH, /* end the session once the turns sent so far are done */
    CV_COMMAND_ABORT,  /* stop the root and every task now, and end the session */
} CvCommandType;

typedef struct {
    CvCommandType type;
    const char *text;
} CvCommand;

/* Returns an owned copy, whose text is valid UTF-8. */
CvCommand *cv_command_copy(CvCommand command);

/* Only for a copy. */
void cv_command_free(void *command);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvCommand, cv_command_free)
