/* Opens and closes an attempt's channel, and hands each message of its worker to a handler. */
#pragma once

#include "remote/session/attempt.h"

/* Returns an owned attempt with the first fields of `terms`. `peer` is the worker's mailbox. */
CvSessionAttempt *cv_session_attempt_new(CvSessionAttempt terms, const char *attempt_id,
                                         const char *peer);

/* Closes the channel, tells the worker so, cancels the RPCs and releases the reservation. Call it
 * only once. */
void cv_session_attempt_close(CvSessionAttempt *attempt);

/* Frees an attempt, which must be closed and have no RPCs. */
void cv_session_attempt_free(CvSessionAttempt *attempt);
