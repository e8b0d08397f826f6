/* Runs a command line for a tool, in a fresh shell, and describes its outcome for a model. */
#pragma once

#include "tools/invocation.h"

/* The members are borrowed only for the call that starts the program. */
typedef struct {
    const char *line;
    char **environment;
    const char *directory;
    uint64_t timeout_ms; /* 0 sets no limit */
} CvProgram;

/* `result` is borrowed: the masked and clipped output, preceded by the cause of any failure. */
typedef void (*CvProgramDoneFn)(const char *result, bool has_failed, void *user);

/* Waits for one of the context's `command_slots`, and its time limit counts from then. Follows
 * base/op.h. Cancelling ends its processes, and `done` then gets what they had printed. */
CvOp *cv_program_start(const CvToolContext *context, const CvProgram *program, CvProgramDoneFn done,
                       void *user);

/* Starts the program in the same way, and finishes `invocation` with its result. */
void cv_program_answer(CvInvocation *invocation, const CvProgram *program);
