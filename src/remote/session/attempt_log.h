/* Records a remote task's attempts, and tells its receipt and its model about a lost attempt. */
#pragma once

#include "remote/session/attempt.h"
#include "remote/session/attempt_history.h"

/* Records that `attempt` has begun, as the attempt after that of `earlier`. Returns an owned
 * reference to the record. */
CvEvent *cv_attempt_begin(const CvSessionAttempt *attempt, const CvAttemptHistory *earlier);

/* Records the `state` in which the attempt of that record has ended. */
void cv_attempt_end(CvTask *task, const CvEvent *beginning, const char *state);

/* The borrowed UUID of the attempt of such a record, and the mailbox of its worker; or NULL. */
const char *cv_attempt_id(const CvEvent *record);
const char *cv_attempt_mailbox(const CvEvent *record);

/* Ends the last attempt of `earlier` as lost. `reason` comes from its channel. It is NULL if the
 * session's process died; the worker does not know that yet, and is told here. */
void cv_attempt_write_off(const CvDispatchContext *context, CvTask *task,
                          const CvAttemptHistory *earlier, const char *reason);
