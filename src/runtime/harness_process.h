/* One run of a harness CLI, from its start until nothing of it is left. */
#pragma once

#include "harness/driver.h"
#include "harness/launch.h"
#include "runtime/leading.h"

/* `job`, `launch` and `leading`, which may be NULL, are borrowed until `done`. The outcome comes
 * from the CLI's events, never from its exit code. Cancelling asks it to stop, and soon after makes
 * it. */
CvOp *cv_harness_process_start(CvTask *task, const CvHarnessJob *job, const CvLaunch *launch,
                               CvLeading *leading, CvDoneFn done, void *user);
