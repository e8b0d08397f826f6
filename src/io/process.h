/* Runs children under a keeper (keeper/protocol.h), so that none outlives its handle or covey. */
#pragma once

#include "base/loop.h"
#include "base/op.h"
#include "base/slots.h"

/* A process is valid until `done` is entered. It is also a CvOp, cancelled by cv_process_stop. */
typedef struct CvProcess CvProcess;

/* A sandbox says what a child process may reach. Whoever starts a child must state one, so that no
 * child is left unconfined by oversight. */
typedef struct CvSandbox CvSandbox;

/* The child has all the rights of the user. */
extern const CvSandbox cv_no_sandbox;

/* This describes a child process. `sandbox` and `slots` are borrowed until `done`. */
typedef struct {
    const CvSandbox *sandbox;       /* required */
    const char *const *arguments;   /* the program, found on PATH, and its arguments */
    const char *const *environment; /* NAME=value */
    const char *directory;
    bool has_input; /* else its input is empty */
    CvSlots *slots; /* or NULL; the process waits for a slot, and holds it until it ends */

    /* This is optional, and runs when the program starts, which may be inside cv_process_start. The
     * program and all that it starts descend from `keeper`. */
    void (*on_start)(pid_t keeper, void *user);
} CvProcessOptions;

typedef struct {
    int wait_status; /* as from waitpid */
    int leftovers;   /* processes that it left running, which have been ended */
    int survivors;   /* processes that could not be ended */
} CvProcessExit;

/* `bytes` is borrowed for the call. */
typedef void (*CvOutputFn)(const char *bytes, size_t length, void *user);

typedef struct {
    CvOutputFn on_output;
    CvOutputFn on_error_output; /* NULL to merge it into the output */

    /* Runs once the program and all its descendants are gone and their output has been read.
     * `error` is set if it could not be run or its keeper was killed, and not for a stop. */
    void (*done)(const CvProcessExit *exit, const GError *error, void *user);
} CvProcessHandler;

/* Takes `descriptor`, and closes the one before; -1 is none. The keeper of each process that starts
 * from now on holds a copy, so a lock on it lasts until they are all gone, even if covey is killed.
 * Call it only while no other thread starts a process. */
void cv_process_set_lock(int descriptor);

/* Starts a program in a new session. If covey has no free descriptors, the start waits for up to
 * ten minutes. `handler` is borrowed until `done`. */
CvProcess *cv_process_start(uv_loop_t *loop, const CvProcessOptions *options,
                            const CvProcessHandler *handler, void *user);

/* Queues a copy of `bytes` for the process's input. Unread bytes are dropped when it ends. */
void cv_process_write(CvProcess *process, const char *bytes, size_t length);

/* Closes the process's input once the queue is written. May be repeated. */
void cv_process_close_input(CvProcess *process);

/* Sends SIGTERM to the process and its descendants, and SIGKILL 2 s later. May be repeated. */
void cv_process_stop(CvProcess *process);
