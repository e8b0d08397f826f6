/* When one model may next be asked, going by its refusals and its rate headers. Does no I/O. Times
 * are on the monotonic clock. */
#pragma once

#include "model/reply.h"
#include "model/retry.h"

/* Starts zeroed. */
typedef struct {
    uint64_t sent; /* requests so far; each has the count after it as its number */

    int64_t cool_until_us;
    bool is_hopeless; /* the cool-down is not worth waiting out */
    char *refusal;    /* the last one's message */
    uint64_t sent_before_refusal;
    CvRetry retry; /* the refusals since the last reply */

    CvAllowance
        allowances[CV_ALLOWANCE_COUNT]; /* `left` is the number of the last request that fits */
    uint64_t last_metered;
} CvPace;

/* Learns from the outcome of the request with that number. */
void cv_pace_note(CvPace *pace, uint64_t number, const CvReply *reply);

/* When the rate headers allow a request, with `promised` others about to be sent before it. */
int64_t cv_pace_allowed_at_us(const CvPace *pace, size_t promised);

void cv_pace_clear(CvPace *pace);
