/* Child processes. Each runs under a keeper (keeper/protocol.h), so that none outlives its
 * operation or covey. */
#pragma once

#include "base/loop.h"
#include "base/op.h"

typedef struct {
    const char *const *arguments;   /* the program, found on PATH, and its arguments */
    const char *const *environment; /* NAME=value */
    const char *directory;
} CvProcessOptions;

typedef struct {
    int wait_status; /* as from waitpid */
    int leftovers;   /* processes that it left running, which have been ended */
    int survivors;   /* processes that could not be ended */
} CvProcessExit;

typedef struct {
    /* Standard output and standard error, merged. `bytes` is borrowed for the call. */
    void (*on_output)(const char *bytes, size_t length, void *user);

    /* Runs once the program and all its descendants are gone and their output has been read.
     * `error` is set only if the program could not be run; being cancelled is not an error. */
    void (*done)(const CvProcessExit *exit, const GError *error, void *user);
} CvProcessHandler;

/* Starts a program in a new session, with no input. `handler` is borrowed until `done`.
 * Cancelling sends SIGTERM to every descendant, and SIGKILL two seconds later. */
CvOp *cv_process_start(uv_loop_t *loop, const CvProcessOptions *options,
                       const CvProcessHandler *handler, void *user);
