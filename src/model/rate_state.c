#include "model/rate_state.h"

#include "base/text.h"

/* Requests that were in flight together count as one refusal. Otherwise a wide fan-out would raise
 * the back-off to its maximum at once. */
static void note_refusal(CvRateState *rate, uint64_t number, const CvFailure *failure)
{
    CvFailure as_rate_limit = {.kind = CV_FAILURE_RATE_LIMIT,
                               .message = failure->message,
                               .retry_after_ms = failure->retry_after_ms};
    bool is_new = number > rate->sent_before_refusal;
    CvRetry uncounted = {0};
    uint64_t delay_ms = 0;
    g_autoptr(GError) error = NULL;

    cv_retry_next(is_new ? &rate->retry : &uncounted, &as_rate_limit, &delay_ms, &error);
    if (is_new)
        rate->sent_before_refusal = rate->sent;
    if (error)
        rate->retry = (CvRetry){0};

    int64_t until_us = g_get_monotonic_time() + (int64_t)delay_ms * 1000;

    if (until_us <= rate->cool_until_us)
        return;
    rate->cool_until_us = until_us;
    rate->is_hopeless = error != NULL;
    cv_text_assign(&rate->refusal, error ? error->message : failure->message);
}

/* Replies end in any order, and the later request has the later figures. */
static void note_allowances(CvRateState *rate, uint64_t number, const CvReply *reply)
{
    for (CvAllowanceKind kind = 0; kind < CV_ALLOWANCE_COUNT; kind++) {
        const CvAllowance *allowance = &reply->allowances[kind];

        if (allowance->reset_us == 0 || number < rate->last_metered)
            continue;

        int64_t left = cv_allowance_requests_left(allowance, kind, &reply->usage);

        rate->quotas[kind] = (CvQuota){(int64_t)number + MIN(left, G_MAXINT), allowance->reset_us};
        rate->last_metered = number;
    }
}

void cv_rate_state_note(CvRateState *rate, uint64_t number, const CvReply *reply)
{
    const CvFailure *failure = &reply->failure;
    bool names_delay = failure->retry_after_ms > 0;

    /* The delay that a refusal names takes precedence over the rate headers. */
    if (!names_delay)
        note_allowances(rate, number, reply);
    if (failure->kind == CV_FAILURE_NONE)
        rate->retry = (CvRetry){0};
    else if (failure->kind == CV_FAILURE_RATE_LIMIT ||
             (cv_failure_is_refusal(failure) && names_delay))
        note_refusal(rate, number, failure);
}

int64_t cv_rate_state_allowed_at_us(const CvRateState *rate, size_t promised)
{
    int64_t time_us = 0;

    for (CvAllowanceKind kind = 0; kind < CV_ALLOWANCE_COUNT; kind++) {
        if ((int64_t)(rate->sent + promised) >= rate->quotas[kind].last_number)
            time_us = MAX(time_us, rate->quotas[kind].reset_us);
    }
    return time_us;
}

void cv_rate_state_clear(CvRateState *rate)
{
    g_free(rate->refusal);
}
