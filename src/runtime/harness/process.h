/* One run of a harness CLI, from its start until it is cleaned up. */
#pragma once

#include "harness/driver.h"
#include "harness/launch.h"
#include "runtime/harness/delegation.h"

/* `job`, `launch` and `delegation` are borrowed until `done`, and the last may be NULL. The outcome
 * comes from the CLI's events, never from its exit code. Cancelling asks the CLI to stop, and kills
 * it soon after. */
CvOp *cv_harness_process_start(CvTask *task, const CvHarnessJob *job, const CvLaunch *launch,
                               CvDelegation *delegation, CvDoneFn done, void *user);
