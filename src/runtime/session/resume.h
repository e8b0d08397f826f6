/* Resumes the work that a stored session left unfinished. */
#pragma once

#include "runtime/session/restore.h"

/* Restarts the tasks that were interrupted or suspended, and ends those that were ending. With
 * `retries_failed`, also restarts tasks whose model failed, or whose limit has since been
 * raised. */
void cv_resume(const CvRestoration *restoration, bool retries_failed);
