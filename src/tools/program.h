/* Runs a command line for a tool, in a fresh shell, and words its outcome for a model. */
#pragma once

#include "tools/invocation.h"

/* Borrowed only for the call that starts it. */
typedef struct {
    const char *line;
    char **environment;
    const char *directory;
    uint64_t timeout_ms; /* 0 sets no limit */
} CvProgram;

/* `result` is borrowed: the output, masked and clipped, after the cause if it has failed. */
typedef void (*CvProgramDoneFn)(const char *result, bool has_failed, void *user);

/* Waits for one of the context's `command_slots`, and its time limit counts from then. Follows
 * base/op.h. Cancelling ends its processes, and `done` then gets what they had printed. */
CvOp *cv_program_start(const CvToolContext *context, const CvProgram *program, CvProgramDoneFn done,
                       void *user);

/* The same, with the result as that of the call. */
void cv_program_answer(CvInvocation *invocation, const CvProgram *program);
