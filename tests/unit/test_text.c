/* Text, lines, durations, names, paths, secrets and clipping. */
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clip.h"
#include "base/duration.h"
#include "base/line_buffer.h"
#include "base/names.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/text.h"
#include "suite.h"

/* Takes `actual`. */
static void assert_text(char *actual, const char *expected)
{
    g_assert_cmpstr(actual, ==, expected);
    g_free(actual);
}

static void test_one_line_cannot_drive_a_terminal(void)
{
    assert_text(cv_text_one_line(" a\n\tb\033]0;title\a\xc2\x9b\xff ", 80), "a b�]0;title���");
    assert_text(cv_text_one_line("한국어 문장입니다", 5), "한국어 …");
    assert_text(cv_text_one_line("exact", 5), "exact");
}

static void test_width_counts_columns(void)
{
    g_assert_cmpuint(cv_text_width("a한e\xcc\x81"), ==, 4);
}

static void test_fit_keeps_characters_whole(void)
{
    g_assert_cmpuint(cv_text_fit("a한", 4, 3), ==, 1);
    g_assert_cmpuint(cv_text_fit("a한", 4, 4), ==, 4);
}

static void test_durations(void)
{
    static const char *const bad[] = {"", "5", "-1s", "1x", "s", "1e3s", "1s ", "9999h", "infs"};
    uint64_t milliseconds = 0;

    g_assert_true(cv_duration_parse("1h30m1.5s20ms", &milliseconds, NULL));
    g_assert_cmpuint(milliseconds, ==, 5401520);
    g_assert_true(cv_duration_parse("1.001s", &milliseconds, NULL));
    g_assert_cmpuint(milliseconds, ==, 1001);
    g_assert_true(cv_duration_parse("0.1ms", &milliseconds, NULL));
    g_assert_cmpuint(milliseconds, ==, 1);
    g_assert_true(cv_duration_parse("0s", &milliseconds, NULL));
    g_assert_cmpuint(milliseconds, ==, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(cv_duration_parse(bad[i], &milliseconds, NULL));
    assert_text(cv_duration_format_seconds(65000), "1m5s");
    assert_text(cv_duration_format_seconds(3605000), "1h0m5s");
}

static void test_nearest_name(void)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    g_ptr_array_add(names, (char *)"model");
    g_ptr_array_add(names, (char *)"sub_agents");
    g_assert_cmpstr(cv_names_nearest(names, "modle"), ==, "model");
    g_assert_cmpstr(cv_names_nearest(names, "subAgents"), ==, "sub_agents");
    assert_text(cv_names_hint(names, "colour"), "; expected one of: model, sub_agents");
}

static void test_a_secret_is_masked_wherever_the_stream_splits(void)
{
    const char *stream = "sk- sk-secret sk-secret-key!sk-secret-key";
    CvSecrets *secrets = cv_secrets_new();

    cv_secrets_add(secrets, "sk-secret-key");
    cv_secrets_add(secrets, "sk-");
    for (size_t size = 1; size <= strlen(stream); size++) {
        g_autoptr(GString) pending = g_string_new(NULL);
        g_autoptr(GString) passed = g_string_new(NULL);

        for (size_t at = 0; at < strlen(stream); at += size) {
            g_string_append_len(pending, stream + at, (gssize)MIN(size, strlen(stream) - at));

            gssize ready = (gssize)cv_secrets_mask_pending(secrets, pending);

            g_string_append_len(passed, pending->str, ready);
            g_string_erase(pending, 0, ready);
        }
        g_string_append(passed, pending->str);
        g_assert_cmpstr(passed->str, ==, "sk- sk-secret [redacted]![redacted]");
    }
    cv_secrets_free(secrets);
}

static void test_lines_are_the_same_however_their_bytes_are_split(void)
{
    const char *stream = "four\n\nfive!\na\nrest";
    const char *stream_end = stream + strlen(stream);

    for (size_t size = 1; size <= strlen(stream); size++) {
        CvLineBuffer line = cv_line_buffer_start(4);
        g_autoptr(GString) seen = g_string_new(NULL);

        for (const char *next = stream; next < stream_end;) {
            if (!cv_line_buffer_gather(&line, &next, next + MIN(size, strlen(next))))
                continue;
            g_string_append_printf(seen, "[%s]", line.is_too_long ? "too long" : line.text->str);
            cv_line_buffer_drop(&line);
        }
        g_assert_cmpstr(seen->str, ==, "[four][][too long][a]");
        g_assert_cmpstr(line.text->str, ==, "rest");
        cv_line_buffer_clear(&line);
    }
}

static void test_clip_keeps_both_ends(void)
{
    g_autoptr(CvClip) clip = cv_clip_new(88, NULL);

    assert_text(cv_clip_string("abc한", 88), "abc한");
    cv_clip_append(clip, "abc한", 6);
    for (int i = 0; i < 100; i++)
        cv_clip_append(clip, "0123456789", 10);
    assert_text(cv_clip_text(clip), "abc\n[... 999 of 1006 bytes left out ...]\n6789");
}

static void test_resolving_follows_links_before_dots(void)
{
    g_autofree char *made = g_dir_make_tmp(NULL, NULL);
    g_autofree char *directory = cv_path_resolve("/", made, NULL);
    g_autofree char *link = g_build_filename(directory, "link", NULL);
    g_autofree char *loop = g_build_filename(directory, "loop", NULL);

    g_assert_cmpint(symlink("/not/there/yet", link), ==, 0);
    g_assert_cmpint(symlink("loop", loop), ==, 0);
    assert_text(cv_path_resolve(directory, "missing/.././link//../x", NULL), "/not/there/x");
    assert_text(cv_path_resolve(directory, "/../..", NULL), "/");
    g_assert_null(cv_path_resolve(directory, "loop/x", NULL));
    g_unlink(link);
    g_unlink(loop);
    g_rmdir(directory);
}

static void test_below_needs_a_whole_name(void)
{
    g_assert_cmpstr(cv_path_below("/a/b", "/a/b/c"), ==, "c");
    g_assert_cmpstr(cv_path_below("/", "/a"), ==, "a");
    g_assert_null(cv_path_below("/a/b", "/a/bc"));
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(one_line_cannot_drive_a_terminal),
        CV_TEST(width_counts_columns),
        CV_TEST(fit_keeps_characters_whole),
        CV_TEST(durations),
        CV_TEST(nearest_name),
        CV_TEST(a_secret_is_masked_wherever_the_stream_splits),
        CV_TEST(lines_are_the_same_however_their_bytes_are_split),
        CV_TEST(clip_keeps_both_ends),
        CV_TEST(resolving_follows_links_before_dots),
        CV_TEST(below_needs_a_whole_name),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
