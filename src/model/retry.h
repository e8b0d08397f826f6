/* When to repeat a failed model request.
 *
 * A request gets five tries, with a back-off from 0.5 s to 8 s unless the server names a delay.
 * Waiting out a rate limit is not a try, but it too ends: after ten minutes. */
#pragma once

#include "model/failure.h"

/* Each new request starts with a value that is zeroed except for `max_tries`. */
typedef struct {
    int max_tries; /* 0 for the usual five */
    int tries;     /* failures other than rate limits */
    int refusals;  /* failures caused by a rate limit */
    uint64_t waited_ms;
} CvRetry;

/* If the next failure would be the last of the usual five, allows one more try. */
void cv_retry_extend(CvRetry *retry);

/* Counts `failure`, and sets the delay before the next try. If no try is left, fails with the final
 * error. The delay is set even then, unless `failure` itself is final. */
bool cv_retry_next(CvRetry *retry, const CvFailure *failure, uint64_t *delay_ms, GError **error);
