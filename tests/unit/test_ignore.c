/* Patterns in the syntax of .gitignore. */
#include "suite.h"
#include "tools/filesystem/ignore.h"

static void test_patterns(void)
{
    g_autoptr(CvIgnore) ignore = cv_ignore_new(
        NULL, "/r", "# note\r\n*.o\r\n!keep.o\n/top\nbuild/\ndocs/**/old\ncache/**\n/\n!\n");

    g_assert_true(cv_ignore_matches(ignore, "/r/a/b.o", false));
    g_assert_false(cv_ignore_matches(ignore, "/r/a/keep.o", false));
    g_assert_true(cv_ignore_matches(ignore, "/r/top", false));
    g_assert_false(cv_ignore_matches(ignore, "/r/a/top", false));
    g_assert_true(cv_ignore_matches(ignore, "/r/a/build", true));
    g_assert_false(cv_ignore_matches(ignore, "/r/a/build", false));
    g_assert_true(cv_ignore_matches(ignore, "/r/docs/old", false));
    g_assert_true(cv_ignore_matches(ignore, "/r/docs/a/b/old", false));
    g_assert_true(cv_ignore_matches(ignore, "/r/cache/a/b", false));
    g_assert_false(cv_ignore_matches(ignore, "/r/cache", true));
    g_assert_false(cv_ignore_matches(ignore, "/r/# note", false));
}

static void test_an_inner_file_overrides_an_outer(void)
{
    g_autoptr(CvIgnore) outer = cv_ignore_new(NULL, "/r", "*.log");
    g_autoptr(CvIgnore) inner = cv_ignore_new(outer, "/r/a", "!keep.log");

    g_assert_false(cv_ignore_matches(inner, "/r/a/keep.log", false));
    g_assert_true(cv_ignore_matches(inner, "/r/a/other.log", false));
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(patterns),
        CV_TEST(an_inner_file_overrides_an_outer),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
