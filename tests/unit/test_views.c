/* What the printers make of records that covey would not write, as a damaged store may hold. */
#include <string.h>

#include "core/record_codec.h"
#include "suite.h"
#include "ui/print/task_list.h"
#include "ui/print/unmerged_list.h"
#include "view/event_json.h"

static CvEvent *decode(const char *type, const char *body)
{
    g_autoptr(json_t) fields = cv_json_object_or_empty(body);
    CvEvent *record = cv_record_decode(type, fields, "text");

    record->agent = "root";
    return record;
}

static void test_a_tools_message_outside_a_result_has_no_line_of_json(void)
{
    g_autoptr(CvEvent) of_tool = decode("message", "{\"role\": \"tool\"}");
    g_autoptr(CvEvent) of_user = decode("message", "{\"role\": \"user\"}");
    g_autoptr(GString) out = g_string_new(NULL);

    cv_event_append_json(out, of_tool);
    g_assert_cmpstr(out->str, ==, "");
    cv_event_append_json(out, of_user);
    g_assert_nonnull(strstr(out->str, "\"user_message\""));
}

static void keep_all(json_t *worktrees G_GNUC_UNUSED)
{
}

static void test_an_unmerged_branch_is_listed_as_one_printable_line(void)
{
    g_autoptr(CvEvent) record =
        decode("worktree", "{\"details\": {\"state\": \"unmerged\", \"branch\": \"a\\u001b[2J\","
                           " \"diffstat\": \"1 file\\nchanged\\u0007\"}}");
    CvTaskTable table;

    cv_task_table_init(&table);
    cv_task_table_apply(&table, record);

    g_autofree char *listing = cv_unmerged_list_format(&table, keep_all);

    g_assert_cmpstr(listing, ==,
                    "\nNot merged, and kept on these git branches:\n  a�[2J  1 file changed�\n");
    cv_task_table_clear(&table);
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(a_tools_message_outside_a_result_has_no_line_of_json),
        CV_TEST(an_unmerged_branch_is_listed_as_one_printable_line),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
