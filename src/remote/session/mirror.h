/* Applies the events of a task on a worker to that task in the session's own tree. */
#pragma once

#include "remote/session/attempt.h"

/* Applies a borrowed message of the type "event". Only a runner's events are accepted: a worker may
 * not make the tree's own events, such as a task's start or end. */
void cv_mirror_event(CvSessionAttempt *attempt, json_t *message);
