/* Runs a function that may block on a worker thread. */
#pragma once

#include "base/loop.h"
#include "base/op.h"

/* Runs `work(user)` on a thread, and then `done` on the loop. Cancelling cannot interrupt work that
 * has begun. Work that has not begun is dropped, and `done` gets CV_ERROR_CANCELLED. */
CvOp *cv_work_start(uv_loop_t *loop, CvCallback work, CvDoneFn done, void *user);
