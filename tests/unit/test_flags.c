/* The table of flags, and what a session keeps of them. */
#include "cli/commands.h"
#include "cli/run/kept_flags.h"
#include "suite.h"

/* Parses a line of covey run, with a row for --exec that is marked as kept. */
static void parse(CvFlags *flags, const char *line)
{
    static CvFlag kept_switch;
    g_auto(GStrv) words = g_strsplit(line, " ", 0);
    guint row = 0;

    g_assert_true(cv_flags_parse(flags, &cv_subcommand_run, words, NULL));
    g_assert_true(g_ptr_array_find(flags->rows, cv_flag_table_find(flags->rows, "--exec"), &row));
    kept_switch = *(CvFlag *)flags->rows->pdata[row];
    kept_switch.is_kept = true;
    flags->rows->pdata[row] = &kept_switch;
}

static bool is_on_after_resuming(const char *first_line, const char *second_line)
{
    g_auto(CvFlags) first = {0};
    g_auto(CvFlags) second = {0};

    parse(&first, first_line);
    parse(&second, second_line);

    g_autoptr(json_t) saved = cv_kept_flags_save(&first);

    g_assert_true(cv_kept_flags_inherit(&second, saved, NULL));
    return second.exec;
}

static void test_a_kept_switch_lasts_until_it_is_turned_off(void)
{
    g_assert_true(is_on_after_resuming("run --exec", "run"));
    g_assert_true(is_on_after_resuming("run --exec=false", "run --exec"));
    g_assert_false(is_on_after_resuming("run --exec", "run --exec=false"));
    g_assert_false(is_on_after_resuming("run --exec=0", "run"));
    g_assert_false(is_on_after_resuming("run", "run"));
}

static void test_only_kept_flags_that_were_given_are_stored_as_written(void)
{
    g_auto(CvFlags) flags = {0};
    g_autoptr(json_t) expected =
        json_pack("{s[s] s[ss] s[s]}", "max-time", "5m", "deny", "a", "b", "working-dir", "/b");

    parse(&flags, "run --json --each x --max-time 5m --deny a --deny b --working-dir /a/../b");

    g_autoptr(json_t) saved = cv_kept_flags_save(&flags);

    g_assert_true(json_equal(saved, expected));
}

static void test_a_given_number_beats_a_stored_one_which_beats_the_default(void)
{
    g_auto(CvFlags) flags = {0};
    g_autoptr(json_t) saved = json_pack("{s[s] s[s]}", "max-tasks", "7", "max-parallel", "8");

    parse(&flags, "run --max-tasks 9");
    g_assert_true(cv_kept_flags_inherit(&flags, saved, NULL));
    g_assert_cmpuint(flags.limits.max_tasks, ==, 9);
    g_assert_cmpuint(flags.limits.max_parallel, ==, 8);
    g_assert_cmpuint(flags.limits.max_harnesses, ==, 4);
}

static void test_no_command_has_two_rows_for_one_name_or_member(void)
{
    for (const CvSubcommand *const *command = cv_covey.subcommands; *command; command++) {
        g_autoptr(GPtrArray) rows = cv_flag_table_select((*command)->bit);

        for (guint i = 0; i < rows->len; i++) {
            for (guint k = 0; k < i; k++) {
                const CvFlag *one = rows->pdata[i];
                const CvFlag *other = rows->pdata[k];

                g_assert_cmpstr(one->name, !=, other->name);
                g_assert_cmpuint(one->offset, !=, other->offset);
                g_assert_true(!one->short_name || one->short_name != other->short_name);
            }
        }
    }
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(a_kept_switch_lasts_until_it_is_turned_off),
        CV_TEST(only_kept_flags_that_were_given_are_stored_as_written),
        CV_TEST(a_given_number_beats_a_stored_one_which_beats_the_default),
        CV_TEST(no_command_has_two_rows_for_one_name_or_member),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
