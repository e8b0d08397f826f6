/* What covey and its keeper agree on.
 *
 *     covey-keeper DIRECTORY PROGRAM [ARGUMENT]...
 *
 * runs the program in the directory, with the keeper's standard streams and environment.
 * CV_KEEPER_SOCKET is a sequenced-packet socket to covey. When it reaches its end, because covey
 * shut it down or died, the keeper ends the program and all its descendants.
 * CV_KEEPER_LOCK, if it is open, stays so until the keeper exits. The program gets neither. */
#pragma once

enum {
    CV_KEEPER_SOCKET = 3,
    CV_KEEPER_LOCK = 4,
    CV_KEEPER_GRACE_MS = 2000, /* from SIGTERM to SIGKILL */
};

typedef enum {
    CV_KEEPER_STARTED,
    CV_KEEPER_NO_DIRECTORY,
    CV_KEEPER_NO_PROGRAM,
    CV_KEEPER_ENDED,
} CvKeeperStage;

/* The keeper sends one report when it starts the program, and another just before it exits. */
typedef struct {
    CvKeeperStage stage;
    int error;       /* errno, if the program could not start */
    int group;       /* the program's process group */
    int wait_status; /* as from waitpid */
    int leftovers;   /* processes that outlived the program and were ended */
    int survivors;   /* processes that even SIGKILL did not end */
} CvKeeperReport;
