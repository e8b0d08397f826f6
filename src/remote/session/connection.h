/* Opens and closes an attempt's channel, and hands each message of its worker to a handler. */
#pragma once

#include "remote/session/attempt.h"

/* Returns an owned attempt with the first fields of `terms`. `peer` is the worker's mailbox. */
CvSessionAttempt *cv_session_attempt_new(CvSessionAttempt terms, const char *attempt_id,
                                         const char *peer);

/* Nothing more is heard from its worker, which is told so. Its RPCs are cancelled and its claim
 * is released. Only once. */
void cv_session_attempt_close(CvSessionAttempt *attempt);

/* Only once it is closed and has no RPCs. */
void cv_session_attempt_free(CvSessionAttempt *attempt);
