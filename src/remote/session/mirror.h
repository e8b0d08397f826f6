/* Checks the records that a worker sends, and records them for the task in the session's tree. */
#pragma once

#include "remote/session/attempt.h"

/* Takes in a borrowed message of the type "event". It ignores the kinds that a worker may not send,
 * such as a task's start or end. */
void cv_mirror_event(CvSessionAttempt *attempt, json_t *message);
