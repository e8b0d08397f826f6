/* Server-sent events. */
#include <string.h>

#include "base/sse.h"
#include "suite.h"

static void collect(const char *data, size_t length, void *events)
{
    g_string_append_printf(events, "<%.*s>", (int)length, data);
}

static void assert_events(const char *stream, const char *expected)
{
    size_t length = strlen(stream);

    for (size_t size = 1; size <= length; size++) {
        g_autoptr(GString) events = g_string_new(NULL);
        g_autoptr(CvSse) sse = cv_sse_new(100, collect, events);

        for (size_t at = 0; at < length; at += size)
            g_assert_true(cv_sse_feed(sse, stream + at, MIN(size, length - at), NULL));
        g_assert_cmpstr(events->str, ==, expected);
    }
}

static void test_every_line_ending_works(void)
{
    assert_events("data: a\n\ndata: b\r\n\r\ndata: c\r\rdata: d\r\n\n", "<a><b><c><d>");
}

static void test_a_leading_byte_order_mark_is_dropped(void)
{
    assert_events("\xEF\xBB\xBF"
                  "data: 한\n\n",
                  "<한>");
}

static void test_data_lines_are_joined(void)
{
    assert_events("data:a\ndata\ndata:  b: c\n\n", "<a\n\n b: c>");
}

static void test_comments_other_fields_and_empty_data_are_skipped(void)
{
    assert_events(": ping\n\nid: 1\ndata:\n\ndatabase: x\nevent: e\ndata: a\n\n", "<a>");
}

static void test_an_unfinished_event_is_not_reported(void)
{
    assert_events("data: a\n\ndata: b\n", "<a>");
}

static void test_an_event_over_the_limit_fails(void)
{
    g_autoptr(CvSse) sse = cv_sse_new(16, collect, NULL);
    g_autoptr(GError) error = NULL;

    g_assert_true(cv_sse_feed(sse, "data: 123456\n", 13, NULL));
    g_assert_false(cv_sse_feed(sse, "data: 123456", 12, &error));
    g_assert_cmpstr(error->message, ==, "a stream event is larger than 16 bytes");
}

static void test_an_id_counts_once_its_event_is_complete(void)
{
    static const char stream[] = "id: 1\nretry: 250\n\nid: 2\ndata: a\n";
    g_autoptr(CvSse) sse = cv_sse_new(100, collect, NULL);

    g_assert_cmpuint(cv_sse_retry_ms(sse, 1000), ==, 1000);
    g_assert_true(cv_sse_feed(sse, stream, strlen(stream), NULL));
    g_assert_cmpstr(cv_sse_last_id(sse), ==, "1");
    g_assert_cmpuint(cv_sse_retry_ms(sse, 1000), ==, 250);
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(every_line_ending_works),
        CV_TEST(a_leading_byte_order_mark_is_dropped),
        CV_TEST(data_lines_are_joined),
        CV_TEST(comments_other_fields_and_empty_data_are_skipped),
        CV_TEST(an_unfinished_event_is_not_reported),
        CV_TEST(an_event_over_the_limit_fails),
        CV_TEST(an_id_counts_once_its_event_is_complete),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
