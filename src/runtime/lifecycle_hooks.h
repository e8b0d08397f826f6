/* Tells hooks of the moments in a task's life. */
#pragma once

#include "runtime/task.h"

/* Takes `inner`, and returns a runner that runs the hooks that open a turn before it hands the turn
 * on. Their text becomes the task's `hook_context`. */
CvRunner *cv_opening_runner_new(CvTask *task, CvRunner *inner);

/* Its turn has ended well. */
void cv_announce_answer(CvTask *task);

/* Its outcome is settled, and it is about to end. */
void cv_announce_ending(CvTask *task);

/* Tells its parent's hooks that it has ended. */
void cv_announce_result(CvTask *task);
