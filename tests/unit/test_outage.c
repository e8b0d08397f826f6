/* When an endpoint counts as down, and how long it is probed. */
#include "model/outage.h"
#include "suite.h"

static const CvFailure bad_gateway = {.kind = CV_FAILURE_TRANSIENT,
                                      .message = (char *)"bad gateway",
                                      .retry_after_ms = -1,
                                      .cause = CV_CAUSE_UNAVAILABLE};

static bool fail(CvOutage *outage, CvOutageMark *mark, int64_t now_us)
{
    return cv_outage_note_failure(outage, (CvOutageReport){++outage->sent, &bad_gateway, 0, mark},
                                  now_us);
}

static void test_an_endpoint_that_never_answered_is_not_down(void)
{
    CvOutage outage = {0};
    CvOutageMark mark = {0};

    for (int i = 0; i < 5; i++)
        g_assert_false(fail(&outage, &mark, 0));
}

static void test_an_outage_is_probed_for_ten_minutes_and_then_forgotten(void)
{
    CvOutage outage = {0};
    CvOutageMark mark = {0};
    int64_t now_us = 0;
    int probes = 0;

    cv_outage_note_answer(&outage, ++outage.sent);
    g_assert_false(fail(&outage, &mark, now_us));
    g_assert_true(fail(&outage, &mark, now_us));
    for (; !outage.is_hopeless && probes < 1000; probes++) {
        now_us = outage.next_probe_us;
        g_assert_true(fail(&outage, &mark, now_us));
    }
    g_assert_cmpint(now_us / G_TIME_SPAN_SECOND, ==, 607);
    g_assert_cmpint(probes, ==, 79);
    cv_outage_expire(&outage, now_us);
    g_assert_true(cv_outage_is_on(&outage));
    cv_outage_expire(&outage, outage.next_probe_us);
    g_assert_false(cv_outage_is_on(&outage));
}

static void test_only_an_answer_to_a_probe_ends_an_outage(void)
{
    CvOutage outage = {.has_answered = true, .sent = 1};
    CvOutageMark mark = {0};

    fail(&outage, &mark, 0);
    fail(&outage, &mark, 0);
    g_assert_false(cv_outage_note_answer(&outage, 1));
    g_assert_true(cv_outage_is_on(&outage));
    g_assert_true(cv_outage_note_answer(&outage, ++outage.sent));
    g_assert_false(cv_outage_is_on(&outage));
}

static void test_a_server_that_falls_again_at_once_is_down_again(void)
{
    CvOutage outage = {.has_answered = true};
    CvOutageMark mark = {0};

    for (int round = 0; round < 3; round++) {
        g_assert_false(fail(&outage, &mark, 0));
        g_assert_true(fail(&outage, &mark, 0));
        cv_outage_note_answer(&outage, ++outage.sent);
    }
}

static void test_a_try_lost_as_an_outage_began_is_given_back_after_it_too(void)
{
    CvOutage outage = {.has_answered = true};
    CvOutageMark first = {0};
    CvOutageMark second = {0};

    g_assert_false(fail(&outage, &first, 0));
    g_assert_cmpint(cv_outage_refund(&outage, &first), ==, 0);
    g_assert_true(fail(&outage, &second, 0));
    cv_outage_note_answer(&outage, ++outage.sent);
    g_assert_cmpint(cv_outage_refund(&outage, &first), ==, 1);
    g_assert_cmpint(cv_outage_refund(&outage, &first), ==, 0);
    g_assert_cmpint(cv_outage_refund(&outage, &second), ==, 0);
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(an_endpoint_that_never_answered_is_not_down),
        CV_TEST(an_outage_is_probed_for_ten_minutes_and_then_forgotten),
        CV_TEST(only_an_answer_to_a_probe_ends_an_outage),
        CV_TEST(a_server_that_falls_again_at_once_is_down_again),
        CV_TEST(a_try_lost_as_an_outage_began_is_given_back_after_it_too),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
