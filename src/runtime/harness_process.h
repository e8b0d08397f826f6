/* One run of a harness CLI, from its start until nothing of it is left. */
#pragma once

#include "harness/driver.h"
#include "harness/launch.h"
#include "runtime/task.h"

/* `session` is the CLI's ID for the conversation, or NULL; both arguments are borrowed. */
typedef void (*CvHarnessDoneFn)(const GError *error, const char *session, void *user);

/* `job` and `launch` are borrowed until `done`. The outcome comes from the CLI's events, never from
 * its exit code. Cancelling asks it to stop, and soon after makes it. */
CvOp *cv_harness_process_start(CvTask *task, const CvHarnessJob *job, const CvLaunch *launch,
                               CvHarnessDoneFn done, void *user);
