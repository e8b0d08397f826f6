#include "model/retry.h"

#include "base/duration.h"
#include "base/error.h"

enum {
    MAX_TRIES = 5,
    MAX_WAIT_MS = 10 * 60 * 1000,
    FIRST_BACKOFF_MS = 500,
    MAX_DOUBLINGS = 4,
    MIN_JITTER_MS = 20,
    MAX_JITTER_MS = 1000,
    /* Each refusal adds this much to the minimum delay, however short a delay the server names. */
    PAUSE_PER_REFUSAL_MS = 20,
};

/* The jitter keeps tasks that failed together from returning together. */
static uint64_t choose_delay(const CvRetry *retry, const CvFailure *failure)
{
    int doublings = MIN(retry->tries + retry->refusals - 1, MAX_DOUBLINGS);
    int backoff_ms = FIRST_BACKOFF_MS << doublings;

    if (failure->retry_after_ms < 0)
        return (uint64_t)g_random_int_range(backoff_ms * 3 / 4, backoff_ms + 1);

    int jitter_ms = (int)CLAMP(failure->retry_after_ms / 4, MIN_JITTER_MS, MAX_JITTER_MS);
    int64_t least_ms = MAX(failure->retry_after_ms, retry->refusals * PAUSE_PER_REFUSAL_MS);

    return (uint64_t)(least_ms + g_random_int_range(1, jitter_ms));
}

/* Returns the owned remark that ends the final error. */
static char *explain_giving_up(const CvRetry *retry, const CvFailure *failure)
{
    if (failure->retry_after_ms > MAX_WAIT_MS) {
        g_autofree char *asked = cv_duration_format_seconds((uint64_t)failure->retry_after_ms);

        return g_strdup_printf(" (the server asks for a wait of %s)", asked);
    }
    if (retry->tries == 1 && retry->waited_ms <= MAX_WAIT_MS)
        return g_strdup(""); /* the file allows no retry */
    return g_strdup_printf(" (gave up after %d tries)", retry->tries + retry->refusals);
}

static bool give_up(GError **error, const CvFailure *failure, const char *remark)
{
    g_set_error(error, CV_ERROR, CV_ERROR_MODEL, "%s%s", failure->message, remark);
    return false;
}

void cv_retry_extend(CvRetry *retry)
{
    if (retry->max_tries == 0 && retry->tries == MAX_TRIES - 1)
        retry->tries--;
}

bool cv_retry_next(CvRetry *retry, const CvFailure *failure, uint64_t *delay_ms, GError **error)
{
    int max_tries = retry->max_tries > 0 ? retry->max_tries : MAX_TRIES;

    if (failure->kind == CV_FAILURE_FINAL || failure->kind == CV_FAILURE_OVERFLOW)
        return give_up(error, failure, "");
    if (failure->kind == CV_FAILURE_RATE_LIMIT)
        retry->refusals++;
    else
        retry->tries++;
    *delay_ms = choose_delay(retry, failure);
    retry->waited_ms += *delay_ms;
    if (retry->tries < max_tries && retry->waited_ms <= MAX_WAIT_MS)
        return true;

    g_autofree char *remark = explain_giving_up(retry, failure);

    return give_up(error, failure, remark);
}
