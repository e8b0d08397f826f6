/* Tells hooks that a task has answered or ended. Nothing here waits for them. */
#pragma once

#include "runtime/task/task.h"

/* Its turn has ended well. */
void cv_announce_answer(CvTask *task);

/* Its outcome is settled, and it is about to end. */
void cv_announce_ending(CvTask *task);

/* Tells its parent's hooks that it has ended. */
void cv_announce_result(CvTask *task);
