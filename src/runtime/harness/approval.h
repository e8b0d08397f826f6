/* Checks the calls of a harness against the session's rules, like those of any other task. */
#pragma once

#include "runtime/task/task.h"

/* `refusal` is NULL if every call may run, and borrowed. */
typedef void (*CvJudgedFn)(const char *refusal, void *user);

/* Resolves the paths of `calls` (harness/calls.h) off the loop, judges them, and puts each denial
 * on the receipt. With `is_foregone`, the CLI has refused them already and they are denied whatever
 * the rules say. `call_id` and `calls` are borrowed until `done`. `readable` is copied, and holds
 * the paths that count as part of the project. Cancelling may refuse the calls unjudged. */
CvOp *cv_harness_approval(CvTask *task, const char *call_id, const json_t *calls,
                          const GPtrArray *readable, bool is_foregone, CvJudgedFn done, void *user);
