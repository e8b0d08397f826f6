/* Runs the tool calls of one reply, in parallel.
 *
 * Calls that work the task tree start in their order, so a wait sees the tasks that the calls
 * before it start. */
#pragma once

#include "runtime/task/task.h"

/* Appends a result for each of the reply's calls to `history`, in their order. If `is_cut_off`, the
 * last call is incomplete and is not run. `reply` and `history` are borrowed until `done`, which
 * never gets an error: a cancelled call has a result that says so. */
CvOp *cv_tool_batch_start(CvTask *task, CvMessage *reply, bool is_cut_off, GPtrArray *history,
                          CvDoneFn done, void *user);

/* What became of a call in a process that died. */
typedef struct {
    bool has_begun;
    CvMessage *result; /* or NULL */
} CvRecordedCall;

/* Finishes the batch of a process that died, from a `recorded` for each call. A call that had begun
 * is run again only if its tool is resumable. */
CvOp *cv_tool_batch_resume(CvTask *task, CvMessage *reply, const CvRecordedCall *recorded,
                           GPtrArray *history, CvDoneFn done, void *user);
