/* The runner whose turns are taken by workers.
 *
 * Each turn is offered anew and goes on from the task's records, so a task that sleeps holds
 * nothing on any worker, and a turn whose worker is lost is simply offered again. */
#pragma once

#include "remote/session/context.h"

/* Returns an owned runner, which borrows both arguments as long as it lives. */
CvRunner *cv_remote_runner_new(CvDispatchContext *context, CvTask *task);
