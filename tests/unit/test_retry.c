/* When a failed request is repeated. */
#include <string.h>

#include "model/retry.h"
#include "suite.h"

static CvFailureKind classify(int status, const char *body)
{
    CvFailure failure = {0};

    cv_failure_set_from_body(&failure, status, body, strlen(body));

    CvFailureKind kind = failure.kind;

    cv_failure_clear(&failure);
    return kind;
}

static void test_only_what_may_pass_is_retried(void)
{
    g_assert_cmpint(classify(529, ""), ==, CV_FAILURE_TRANSIENT);
    g_assert_cmpint(classify(408, "<html>"), ==, CV_FAILURE_TRANSIENT);
    g_assert_cmpint(classify(498, "{}"), ==, CV_FAILURE_RATE_LIMIT);
    g_assert_cmpint(classify(200, "{\"error\":{\"code\":\"429\"}}"), ==, CV_FAILURE_RATE_LIMIT);
    g_assert_cmpint(classify(400, "{}"), ==, CV_FAILURE_FINAL);
    g_assert_cmpint(classify(429, "{\"error\":{\"message\":\"quota\"}}"), ==,
                    CV_FAILURE_RATE_LIMIT);
    g_assert_cmpint(classify(429, "{\"error\":{\"type\":\"insufficient_quota\"}}"), ==,
                    CV_FAILURE_FINAL);
    g_assert_cmpint(
        classify(429, "{\"error\":{\"details\":{\"error_code\":\"org_spend_limit_reached\"}}}"), ==,
        CV_FAILURE_FINAL);
}

static CvFailureKind classify_message(int status, const char *message)
{
    g_autoptr(json_t) body = json_pack("{s{ss}}", "error", "message", message);
    g_autofree char *text = cv_json_dump(body);

    return classify(status, text);
}

static void test_an_overflow_is_known_by_each_servers_words(void)
{
    static const char *const messages[] = {
        "This model's maximum context length is 128000 tokens.",
        "Your input exceeds the context window of this model.",
        "prompt is too long: 210000 tokens > 200000 maximum",
        "input length and `max_tokens` exceed context limit: 190000 + 64000 > 200000",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "the request exceeds the available context size, try increasing it",
        "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
        "Input length 40021 exceeds the maximum allowed input length",
        "Range of input length should be [1, 30720]",
        "Prompt contains 40000 tokens, too large for model with 32768 maximum",
        "too many tokens: size limit exceeded by 1200 tokens",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++)
        g_assert_cmpint(classify_message(400, messages[i]), ==, CV_FAILURE_OVERFLOW);
    g_assert_cmpint(classify(200, "{\"error\":{\"code\":\"context_length_exceeded\"}}"), ==,
                    CV_FAILURE_OVERFLOW);
    g_assert_cmpint(classify(400, "[{\"error\":{\"message\":\"prompt is too long\"}}]"), ==,
                    CV_FAILURE_OVERFLOW);
    g_assert_cmpint(classify(413, "<html>"), ==, CV_FAILURE_OVERFLOW);
    g_assert_cmpint(classify_message(429, "You exceeded your token limit"), ==,
                    CV_FAILURE_RATE_LIMIT);
    g_assert_cmpint(classify_message(400, "max_tokens is too large: 99999"), ==, CV_FAILURE_FINAL);
}

static void test_a_lack_of_money_is_told_from_a_rate_limit(void)
{
    static const char *const unpaid[] = {
        "Insufficient balance or no resource package. Please recharge.",
        "Your account is suspended due to insufficient balance",
        "Your team has either used all available credits or reached its monthly spending limit.",
        "Your prepayment credits are depleted.",
        "余额不足",
    };
    static const char *const throttled[] = {
        "You exceeded your current quota, please check your plan and billing details.",
        "Rate limit reached. You can increase your rate limit by adding a payment method.",
        "Rate limit exceeded: free-models-per-min. Add 10 credits to unlock more.",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(unpaid); i++)
        g_assert_cmpint(classify_message(429, unpaid[i]), ==, CV_FAILURE_FINAL);
    g_assert_cmpint(classify(429, unpaid[0]), ==, CV_FAILURE_FINAL);
    for (size_t i = 0; i < G_N_ELEMENTS(throttled); i++)
        g_assert_cmpint(classify_message(429, throttled[i]), ==, CV_FAILURE_RATE_LIMIT);
}

static void test_retry_after_in_each_form(void)
{
    g_assert_cmpint(cv_failure_parse_retry_after("20", "9"), ==, 20);
    g_assert_cmpint(cv_failure_parse_retry_after(NULL, "1.5"), ==, 1500);
    g_assert_cmpint(cv_failure_parse_retry_after(NULL, "Sun, 06 Nov 1994 08:49:37 GMT"), ==, 0);
    g_assert_cmpint(cv_failure_parse_retry_after(NULL, "Fri, 01 Jan 2100 00:00:00 GMT"), >,
                    1000000);
    g_assert_cmpint(cv_failure_parse_retry_after("nan", "soon"), ==, -1);
}

static void test_five_tries_with_doubling_delays(void)
{
    CvFailure failure = {CV_FAILURE_TRANSIENT, (char *)"down", .retry_after_ms = -1};
    g_autoptr(GError) error = NULL;
    CvRetry retry = {0};
    uint64_t delay_ms = 0;

    for (uint64_t longest_ms = 500; longest_ms <= 4000; longest_ms *= 2) {
        g_assert_true(cv_retry_next(&retry, &failure, &delay_ms, NULL));
        g_assert_cmpuint(delay_ms, <=, longest_ms);
        g_assert_cmpuint(delay_ms, >=, longest_ms * 3 / 4);
    }
    g_assert_false(cv_retry_next(&retry, &failure, &delay_ms, &error));
    g_assert_cmpstr(error->message, ==, "down (gave up after 5 tries)");
}

static void test_a_single_try_that_fails_gets_no_remark(void)
{
    CvFailure failure = {CV_FAILURE_TRANSIENT, (char *)"down", .retry_after_ms = -1};
    g_autoptr(GError) error = NULL;
    uint64_t delay_ms = 0;

    g_assert_false(cv_retry_next(&(CvRetry){.max_tries = 1}, &failure, &delay_ms, &error));
    g_assert_cmpstr(error->message, ==, "down");
}

static void test_a_rate_limit_is_waited_out_with_jitter_but_not_for_ever(void)
{
    CvFailure failure = {CV_FAILURE_RATE_LIMIT, (char *)"slow down", .retry_after_ms = 2000};
    g_autoptr(GHashTable) delays = g_hash_table_new(NULL, NULL);
    CvRetry retry = {0};
    uint64_t delay_ms = 0;

    while (cv_retry_next(&retry, &failure, &delay_ms, NULL)) {
        g_assert_cmpuint(delay_ms, >, 2000);
        g_hash_table_add(delays, GSIZE_TO_POINTER(delay_ms));
    }
    g_assert_cmpuint(retry.waited_ms, >, 600000);
    g_assert_cmpuint(retry.waited_ms - delay_ms, <=, 600000);
    g_assert_cmpuint(g_hash_table_size(delays), >, 10);
}

static void test_a_wait_of_hours_fails_at_once(void)
{
    CvFailure failure = {CV_FAILURE_RATE_LIMIT, (char *)"slow down", .retry_after_ms = 7200000};
    g_autoptr(GError) error = NULL;
    uint64_t delay_ms = 0;

    g_assert_false(cv_retry_next(&(CvRetry){0}, &failure, &delay_ms, &error));
    g_assert_cmpstr(error->message, ==, "slow down (the server asks for a wait of 2h0m0s)");
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(only_what_may_pass_is_retried),
        CV_TEST(an_overflow_is_known_by_each_servers_words),
        CV_TEST(a_lack_of_money_is_told_from_a_rate_limit),
        CV_TEST(retry_after_in_each_form),
        CV_TEST(five_tries_with_doubling_delays),
        CV_TEST(a_single_try_that_fails_gets_no_remark),
        CV_TEST(a_rate_limit_is_waited_out_with_jitter_but_not_for_ever),
        CV_TEST(a_wait_of_hours_fails_at_once),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
