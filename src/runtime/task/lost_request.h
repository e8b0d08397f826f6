/* Charges for a request whose sender will never report it: a covey that was killed, a worker that
 * was lost, or a coding CLI that was stopped. */
#pragma once

#include "runtime/task/metering.h"

/* Most coding CLIs do not announce their requests. While a CLI works and runs no call, it is
 * assumed to have a request in flight. Starts zeroed. */
typedef struct {
    int running_calls;
    bool is_announced;
    bool is_prompt_counted; /* as Claude Code does when the reply begins */
    size_t output_bytes;    /* since the last count */
} CvHarnessRequest;

/* `change` is what the CLI has just reported. */
void cv_harness_request_note_usage(CvHarnessRequest *request, const CvUsage *change);

/* An estimate of what the CLI has not reported of that request. It may have no tokens. */
CvUsage cv_harness_request_guess(const CvHarnessRequest *request, const CvTask *task);

/* What a task's records say of its request in flight. Starts zeroed. */
typedef struct {
    bool is_open;
    CvUsage estimate; /* zero if the records hold none */
    CvRequestTag tag;
    CvHarnessRequest harness;
    bool is_harness_idle; /* its last record is a message that it wrote */
} CvOpenRequest;

/* Updates `request` from one of the task's records, which another process made. */
void cv_open_request_follow(CvOpenRequest *request, CvTask *task, const CvEvent *record);

/* Charges the task for the lost request. `how` is a phrase such as "with its worker". */
void cv_open_request_write_off(const CvOpenRequest *request, CvTask *task, const char *how);
