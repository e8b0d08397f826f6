#include "model/outage.h"

#include "base/text.h"

#define LONGEST_OUTAGE_US (10 * G_TIME_SPAN_MINUTE)

enum {
    FIRST_PAUSE_MS = 500,
    LEAST_PAUSE_MS = 20, /* if the server names a delay */
    LONGEST_PAUSE_MS = 8000,
    MAX_DOUBLINGS = 10,
    MAX_DOUBTFUL_FAILURES = 2,
};

bool cv_outage_is_on(const CvOutage *outage)
{
    return outage->reason != NULL;
}

static void end(CvOutage *outage)
{
    g_clear_pointer(&outage->reason, g_free);
    outage->failures_in_a_row = 0;
    outage->is_hopeless = false;
}

bool cv_outage_note_answer(CvOutage *outage, uint64_t number)
{
    bool was_on = cv_outage_is_on(outage);

    outage->has_answered = true;
    if (was_on && number <= outage->sent_before)
        return false;
    outage->answers++;
    outage->last_answered = MAX(outage->last_answered, number);
    end(outage);
    return was_on;
}

static bool could_be_outage(const CvFailure *failure)
{
    return failure->kind == CV_FAILURE_TRANSIENT &&
           (failure->cause == CV_CAUSE_UNREACHABLE || failure->cause == CV_CAUSE_UNAVAILABLE ||
            failure->cause == CV_CAUSE_SERVER_ERROR);
}

static bool is_last_to_fail(const CvOutage *outage, const CvOutageMark *mark)
{
    return mark->failures > 0 && mark->failures == outage->failures;
}

/* A success of a request that was sent between two failures of this one proves that the endpoint
 * works. An earlier request may have succeeded just before an outage, so its success counts only
 * against a plain 500, which is how a server usually fails a single request. */
static bool have_others_worked(const CvOutage *outage, CvOutageReport report)
{
    const CvOutageMark *mark = report.mark;

    if (mark->failures == 0 || mark->was_in_outage)
        return false;
    return outage->last_answered > mark->sent ||
           (report.failure->cause == CV_CAUSE_SERVER_ERROR && is_last_to_fail(outage, mark) &&
            outage->answers > mark->answers);
}

/* An outage takes two failures in a row. While other requests are in flight, neither an overload
 * (which the concurrency limit handles) nor one request's repeated errors count. */
static bool shows_outage(const CvOutage *outage, CvOutageReport report)
{
    if (!outage->has_answered || outage->failures_in_a_row < 2)
        return false;
    if (report.failure->cause == CV_CAUSE_UNREACHABLE || report.others_in_flight == 0)
        return true;
    return !report.failure->is_overload && !is_last_to_fail(outage, report.mark);
}

static void plan_probe(CvOutage *outage, const CvFailure *failure, int64_t now_us)
{
    int64_t first_ms = failure->retry_after_ms >= 0 ? LEAST_PAUSE_MS : FIRST_PAUSE_MS;
    int64_t pause_ms = MIN(first_ms << MIN(outage->probes, MAX_DOUBLINGS), LONGEST_PAUSE_MS);
    int64_t deadline_us = outage->since_us + LONGEST_OUTAGE_US;

    outage->probes++;
    outage->is_hopeless = now_us + MAX(failure->retry_after_ms, 0) * 1000 >= deadline_us;
    pause_ms = outage->is_hopeless ? LONGEST_PAUSE_MS : MAX(pause_ms, failure->retry_after_ms);
    outage->next_probe_us = now_us + pause_ms * 1000;
}

static void begin(CvOutage *outage, const CvFailure *failure, int64_t now_us)
{
    outage->reason = g_strdup(failure->message);
    outage->since_us = now_us;
    outage->sent_before = outage->sent;
    outage->probes = 0;
    outage->outages++;
    plan_probe(outage, failure, now_us);
}

bool cv_outage_note_failure(CvOutage *outage, CvOutageReport report, int64_t now_us)
{
    CvOutageMark *mark = report.mark;
    bool is_probe = cv_outage_is_on(outage) && report.number > outage->sent_before;

    /* A probe that stalls or is throttled has not shown that the endpoint works either. */
    if (is_probe && report.failure->kind != CV_FAILURE_FINAL)
        plan_probe(outage, report.failure, now_us);
    if (!could_be_outage(report.failure))
        return false;
    mark->fails_alone |= have_others_worked(outage, report);
    if (cv_outage_is_on(outage)) {
        cv_text_assign(&outage->reason, report.failure->message);
    } else if (!mark->fails_alone || report.failure->cause == CV_CAUSE_UNREACHABLE) {
        outage->failures_in_a_row++;
        if (shows_outage(outage, report))
            begin(outage, report.failure, now_us);
    }
    mark->failures = ++outage->failures;
    mark->answers = outage->answers;
    mark->sent = outage->sent;
    mark->was_in_outage = cv_outage_is_on(outage);
    if (!mark->was_in_outage) {
        mark->counted++;
        mark->outages = outage->outages;
    }
    return mark->was_in_outage;
}

int cv_outage_refund(const CvOutage *outage, CvOutageMark *mark)
{
    if (mark->outages == outage->outages)
        return 0;

    int tries = mark->fails_alone ? MIN(mark->counted, 1) : mark->counted;

    mark->counted -= tries;
    mark->outages = outage->outages;
    return tries;
}

bool cv_outage_is_in_doubt(const CvOutage *outage, const CvOutageMark *mark)
{
    return outage->has_answered && !mark->was_in_outage && mark->counted <= MAX_DOUBTFUL_FAILURES;
}

void cv_outage_expire(CvOutage *outage, int64_t now_us)
{
    int64_t grace_us = outage->is_hopeless ? 0 : G_TIME_SPAN_MINUTE;

    if (cv_outage_is_on(outage) && now_us >= outage->next_probe_us + grace_us)
        end(outage);
}

void cv_outage_clear(CvOutage *outage)
{
    g_free(outage->reason);
}
