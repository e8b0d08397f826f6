/* Tells an endpoint that is down from a request that fails by itself, and paces the probes of one
 * that is down. Does no I/O. Times are on the monotonic clock. */
#pragma once

#include "model/failure.h"

/* One endpoint's state. Starts zeroed. */
typedef struct {
    bool has_answered; /* only an endpoint that has worked can be down */
    uint64_t sent;     /* requests so far, which are numbered from 1 */
    uint64_t answers;
    uint64_t last_answered; /* the highest number of a request that was answered */
    uint64_t failures;      /* how many failures could be part of an outage */
    int failures_in_a_row;
    unsigned outages; /* how many outages have begun */

    char *reason; /* owned: the last failure's message while it is down; else NULL */
    int64_t since_us;
    uint64_t sent_before; /* answers to requests up to this number do not end the outage */
    int probes;
    int64_t next_probe_us;
    bool is_hopeless; /* it has lasted too long, and requests fail until `next_probe_us` */
} CvOutage;

/* The last failure of one attempt, which may have several tries. Starts zeroed. */
typedef struct {
    uint64_t failures; /* these four are the endpoint's counts just after that failure */
    uint64_t answers;
    uint64_t sent;
    unsigned outages;
    int counted; /* failures counted as tries, though they may be the start of an outage */
    bool was_in_outage;
    bool fails_alone; /* it has failed while other requests worked */
} CvOutageMark;

/* One request that has ended with no output. */
typedef struct {
    uint64_t number;
    const CvFailure *failure;
    size_t others_in_flight;
    CvOutageMark *mark;
} CvOutageReport;

bool cv_outage_is_on(const CvOutage *outage);

/* Records that request `number` has begun its reply. Returns whether that ends an outage. */
bool cv_outage_note_answer(CvOutage *outage, uint64_t number);

/* Returns whether the failure is part of an outage, and so is not one of its request's tries. */
bool cv_outage_note_failure(CvOutage *outage, CvOutageReport report, int64_t now_us);

/* Returns how many tries a request gets back, if an outage has begun since its last failure. */
int cv_outage_refund(const CvOutage *outage, CvOutageMark *mark);

/* Whether it is too soon to tell the last counted failure from the start of an outage. */
bool cv_outage_is_in_doubt(const CvOutage *outage, const CvOutageMark *mark);

/* Ends an outage that has been given up, or that no request has probed for a while. Call it only
 * while no request waits. */
void cv_outage_expire(CvOutage *outage, int64_t now_us);

void cv_outage_clear(CvOutage *outage);
