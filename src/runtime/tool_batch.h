/* Runs the tool calls of one reply, side by side.
 *
 * Each call is checked, judged and committed before it starts, and gets exactly one result, also
 * when it is refused or cancelled. Calls without a path start in their order, so a wait sees the
 * tasks that the calls before it start. */
#pragma once

#include "runtime/task.h"

/* Appends a result for each of the request's calls to `history`, in their order, and then
 * schedules `wake`; the handle is valid until `wake` runs and calls cv_tool_batch_free. If
 * `is_cut_off`, the last call is incomplete and is not run. */
CvOp *cv_tool_batch_start(CvTask *task, CvMessage *request, bool is_cut_off, GPtrArray *history,
                          CvSoon *wake);

void cv_tool_batch_free(CvOp *batch);
