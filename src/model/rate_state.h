/* When one model may next be asked, going by its refusals and its rate headers. Does no I/O. Times
 * are on the monotonic clock. */
#pragma once

#include "model/reply.h"
#include "model/retry.h"

/* An allowance, counted in requests. */
typedef struct {
    int64_t last_number; /* of the last request that fits before the reset */
    int64_t reset_us;
} CvQuota;

/* Starts zeroed. */
typedef struct {
    uint64_t sent; /* requests so far, which are numbered from 1 */

    int64_t cool_until_us;        /* after a refusal, no request goes before this */
    bool is_hopeless;             /* the cool-down is not worth waiting out */
    char *refusal;                /* owned; the message of the refusal that set the cool-down */
    uint64_t sent_before_refusal; /* the last request sent before the latest refusal came */
    CvRetry retry;                /* the refusals since the last reply */

    CvQuota quotas[CV_ALLOWANCE_COUNT];
    uint64_t last_metered; /* the number of the request whose headers gave `quotas` */
} CvRateState;

/* Learns from the outcome of the request with that number. */
void cv_rate_state_note(CvRateState *rate, uint64_t number, const CvReply *reply);

/* Returns when the rate headers allow a request, if `promised` others are sent before it. */
int64_t cv_rate_state_allowed_at_us(const CvRateState *rate, size_t promised);

void cv_rate_state_clear(CvRateState *rate);
