/* Makes what happens to a task on its worker happen to the task in the session's own tree. */
#pragma once

#include "remote/session/attempt.h"

/* Takes in a message of the type "event", which is borrowed. Only a runner's events count: the
 * tree's own, such as a task's start or end, are not a worker's to make. */
void cv_mirror_event(CvSessionAttempt *attempt, json_t *message);
