/* Tells hooks that a task has answered or ended. Nothing here waits for them. */
#pragma once

#include "runtime/task/task.h"

/* Tells hooks that the task's turn has ended without an error. */
void cv_announce_answer(CvTask *task);

/* Tells hooks that the task's outcome is settled, and that it is about to end. */
void cv_announce_ending(CvTask *task);

/* Tells the parent's hooks that the task has ended. */
void cv_announce_result(CvTask *task);
