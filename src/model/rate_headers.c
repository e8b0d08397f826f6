#include "model/rate_headers.h"

#include "base/duration.h"

/* A reset is the time when the allowance is full again. For a daily allowance, that is hours after
 * the next request would pass. If a minute is too soon, the refusal names the true delay. */
static const int64_t longest_reset_us = G_TIME_SPAN_MINUTE;

static const struct {
    CvAllowanceKind kind;
    const char *left;
    const char *reset;
} names[] = {
    {CV_ALLOWANCE_REQUESTS, "x-ratelimit-remaining-requests", "x-ratelimit-reset-requests"},
    {CV_ALLOWANCE_TOKENS, "x-ratelimit-remaining-tokens", "x-ratelimit-reset-tokens"},
    {CV_ALLOWANCE_REQUESTS, "anthropic-ratelimit-requests-remaining",
     "anthropic-ratelimit-requests-reset"},
    {CV_ALLOWANCE_INPUT_TOKENS, "anthropic-ratelimit-input-tokens-remaining",
     "anthropic-ratelimit-input-tokens-reset"},
    {CV_ALLOWANCE_OUTPUT_TOKENS, "anthropic-ratelimit-output-tokens-remaining",
     "anthropic-ratelimit-output-tokens-reset"},
};

/* Parses a duration such as 6m0s, or an RFC 3339 time. Returns 0 for anything else. */
static int64_t parse_delay_us(const char *text)
{
    uint64_t delay_ms = 0;

    if (!text)
        return 0;
    if (cv_duration_parse(text, &delay_ms, NULL))
        return (int64_t)delay_ms * 1000;

    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);

    if (!time)
        return 0;
    return g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time) -
           g_get_real_time();
}

void cv_allowances_read(CvAllowance allowances[CV_ALLOWANCE_COUNT], CvHeaderFn header, void *user)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *text = header(names[i].left, user);
        gint64 left = 0;

        if (!text || !g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &left, NULL))
            continue;

        int64_t delay_us = parse_delay_us(header(names[i].reset, user));

        if (delay_us > 0)
            allowances[names[i].kind] =
                (CvAllowance){left, g_get_monotonic_time() + MIN(delay_us, longest_reset_us)};
    }
}

int64_t cv_allowance_requests_left(const CvAllowance *allowance, CvAllowanceKind kind,
                                   const CvUsage *usage)
{
    const int64_t each[CV_ALLOWANCE_COUNT] = {
        [CV_ALLOWANCE_REQUESTS] = 1,
        [CV_ALLOWANCE_TOKENS] = cv_usage_tokens(usage),
        /* Anthropic does not count what it reads from its cache. */
        [CV_ALLOWANCE_INPUT_TOKENS] = usage->input_tokens - usage->cache_read_tokens,
        [CV_ALLOWANCE_OUTPUT_TOKENS] = usage->output_tokens,
    };

    return allowance->left / MAX(each[kind], 1);
}
