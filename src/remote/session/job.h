/* The message that gives a worker a turn to run. It says what to work on and names agents of the
 * team, but holds none of their commands, keys or settings. */
#pragma once

#include "remote/session/attempt.h"
#include "remote/session/attempt_history.h"

/* Returns an owned job. If the task is a harness that cannot go on in its CLI's session there, the
 * turn's message is first replaced by one that retells the conversation. `is_resuming` says that
 * the turn was cut short before. */
json_t *cv_job_make(const CvSessionAttempt *attempt, const CvAttemptHistory *earlier,
                    bool is_resuming);
