/* What the world tells a session. Commands are queued, so sending one never runs anything. */
#pragma once

typedef enum {
    CV_COMMAND_MESSAGE, /* a turn for the root, after the turns sent before it */
    CV_COMMAND_FINISH,  /* end the session once the turns sent so far are done */
    CV_COMMAND_ABORT,   /* stop the root and every task now, and end the session */
} CvCommandType;

typedef struct {
    CvCommandType type;
    const char *text; /* of a message */
} CvCommand;
