/* Runs a program for a tool, and words its outcome for a model. */
#pragma once

#include "io/process.h"
#include "tools/invocation.h"

/* The arguments that run `line` in a fresh shell. After "--", a line that starts with a dash is
 * still a command. */
#define CV_SHELL_ARGUMENTS(line)                                                                   \
    ((const char *const[]){cv_program_shell(), "-c", "--", (line), NULL})

/* `result` is borrowed: the output, masked and clipped, after the cause if it has failed. */
typedef void (*CvProgramDoneFn)(const char *result, bool has_failed, void *user);

/* Follows base/op.h. A `timeout_ms` of 0 sets no limit. */
CvOp *cv_program_start(const CvToolContext *context, const CvProcessOptions *options,
                       uint64_t timeout_ms, CvProgramDoneFn done, void *user);

/* The same, with the result as that of the call. */
void cv_program_answer(CvInvocation *invocation, const CvProcessOptions *options,
                       uint64_t timeout_ms);

/* The borrowed path of the user's shell if it has POSIX quoting, else "/bin/sh". */
const char *cv_program_shell(void);
