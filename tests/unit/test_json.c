/* The JSON wrapper, and its two fast paths against the library that they stand in for. */
#include <string.h>

#include "base/json_series.h"
#include "suite.h"

static void assert_reads_as(const char *text, const char *expected)
{
    g_autoptr(json_t) value = cv_json_parse(text, strlen(text), NULL);

    g_assert_cmpstr(json_string_value(value), ==, expected);
}

static void test_text_that_jansson_refuses_is_repaired(void)
{
    assert_reads_as("\"a\xff\"", "a�");
    assert_reads_as("\"\\ud83d \\ud83d\\ude00 \\ude00\"", "� 😀 �");
    assert_reads_as("\"\\\\ud83d \xff\"", "\\ud83d �");
}

static void test_repair_leaves_a_broken_escape_broken(void)
{
    static const char text[] = "[\"\\ud8,\"a\"]";

    g_assert_null(cv_json_parse(text, strlen(text), NULL));
}

static const char *pick(const char *const *choices, size_t count)
{
    return choices[g_test_rand_int_range(0, (int)count)];
}

/* Each % in a frame takes a piece, which may be sound or may break out of its string, and each # a
 * number. */
static GString *random_text(const char *frame)
{
    static const char *const pieces[] = {
        "",        "word",    " two words", "한", "\\n", "\\\"",        "\\\\", "\\u0000",
        "\\ud83d", "\\ude00", "\xff",       "\"", "\\",  "\",\"b\":\"", "\t",   "\\x",
    };
    static const char *const numbers[] = {
        "0",
        "7",
        "12",
        "123",
        "-4",
        "-0",
        "1.5",
        "1e3",
        "007",
        "",
        "1,2",
        "null",
        "\"1\"",
        "999999999999999999",
        "9223372036854775808",
    };
    GString *text = g_string_new(NULL);

    for (; *frame; frame++) {
        if (*frame == '#')
            g_string_append(text, pick(numbers, g_test_rand_bit() ? 4 : G_N_ELEMENTS(numbers)));
        else if (*frame != '%')
            g_string_append_c(text, *frame);
        for (int left = *frame == '%' ? g_test_rand_int_range(0, 3) : 0; left > 0; left--)
            g_string_append(text, pick(pieces, g_test_rand_bit() ? 3 : G_N_ELEMENTS(pieces)));
    }
    return text;
}

static const char *const frames[] = {
    "{\"a\":\"%\",\"list\":[{\"delta\":{\"content\":\"%\"}},#,\"%\"],\"end\":null}",
    "{\"a\":\"%\",\"list\":[{\"delta\":{\"content\":\"%\"}},2,\"%\"],\"end\":true} ",
    "{\"a\":\"%\",\"b\":\"%\",\"a\":\"%\"}",
    "{\"a\":\"%\",\"a\":#}",
    "{\"a\":#,\"b\":#,\"a\":#}",
    "{\"%\":\"%\",\"9\":[#,#.5,#, #,{},[],false]}",
    "\"%\"",
    "#",
    "[\"%\"",
};

static void test_a_series_parses_like_the_full_parser(void)
{
    g_autoptr(CvJsonSeries) series = cv_json_series_new();
    const char *frame = frames[0];

    for (int round = 0; round < 40000; round++) {
        frame = round % 10 == 9 ? pick(frames, G_N_ELEMENTS(frames)) : frame;

        g_autoptr(GString) text = random_text(frame);
        g_autoptr(json_t) expected = cv_json_parse(text->str, text->len, NULL);
        const json_t *actual = cv_json_series_parse(series, text->str, text->len, NULL);

        if (expected ? !json_equal(expected, actual) : actual != NULL)
            g_error("the parsers disagree on %s", text->str);
    }
}

static void test_values_are_written_as_jansson_writes_them(void)
{
    for (int round = 0; round < 10000; round++) {
        g_autoptr(GString) text = random_text(pick(frames, G_N_ELEMENTS(frames)));
        char byte = (char)(round % 128);
        g_autoptr(json_t) value =
            json_pack("[o? s%]", cv_json_parse(text->str, text->len, NULL), &byte, (size_t)1);
        g_autoptr(json_t) frozen = cv_json_freeze(value);
        g_autofree char *expected = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15));
        g_autofree char *written = cv_json_dump(round % 3 ? value : frozen);

        g_assert_cmpstr(written, ==, expected);
    }
}

static void test_a_series_reuses_its_tree(void)
{
    g_autoptr(CvJsonSeries) series = cv_json_series_new();
    g_autoptr(json_t) first =
        json_incref((json_t *)cv_json_series_parse(series, "{\"a\":\"x\"}", 9, NULL));

    g_assert_true(cv_json_series_parse(series, "{\"a\":\"y\\n\"}", 11, NULL) == first);
    g_assert_cmpstr(cv_json_get_text(first, "a"), ==, "y\n");
}

static void test_a_series_takes_no_form_from_a_text_with_a_nul(void)
{
    static const char first[] = "[true\0,\"a\"]";
    static const char broken[] = "[true\"b\"\0,\"a\"]";
    g_autoptr(CvJsonSeries) series = cv_json_series_new();

    cv_json_series_parse(series, first, sizeof first - 1, NULL);
    g_assert_null(cv_json_series_parse(series, broken, sizeof broken - 1, NULL));
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(text_that_jansson_refuses_is_repaired),
        CV_TEST(repair_leaves_a_broken_escape_broken),
        CV_TEST(a_series_parses_like_the_full_parser),
        CV_TEST(values_are_written_as_jansson_writes_them),
        CV_TEST(a_series_reuses_its_tree),
        CV_TEST(a_series_takes_no_form_from_a_text_with_a_nul),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
