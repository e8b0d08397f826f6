/* The drivers of Claude Code and pi on recorded output, and the names given to their calls. */
#include "harness/calls.h"
#include "replay.h"
#include "suite.h"

static void test_claude_code_recordings(void)
{
    const CvDriver *driver = &cv_driver_claude_code;

    cv_assert_replay(driver, "claude-code-text.jsonl",
                     "message Hello from the mock.\ncompleted\ntokens 1150 10");
    cv_assert_replay(driver, "claude-code-tool.jsonl",
                     "message Reading the file.\n"
                     "call shell cat README.md\nask shell cat README.md\nresult\n"
                     "call write_file /project/out.txt\nask write_file /project/out.txt\nresult\n"
                     "message Wrote out.txt.\ncompleted\ntokens 6900 60");
    cv_assert_replay(driver, "claude-code-denied.jsonl",
                     "call write_file /project/out.txt\nask write_file /project/out.txt\n"
                     "result error\n"
                     "call shell touch made.txt\nask shell touch made.txt\nresult error\n"
                     "message I was not allowed to write.\ncompleted\ntokens 6900 60");
    cv_assert_replay(driver, "claude-code-api-error.jsonl",
                     "retry\nfailed HTTP 401: authentication_failed\ntokens 0 0");
}

static void test_pi_recordings(void)
{
    cv_assert_replay(&cv_driver_pi, "pi-text.jsonl",
                     "message Hello from the mock.\ncompleted\ntokens 1150 10");
    cv_assert_replay(&cv_driver_pi, "pi-tool.jsonl",
                     "call shell cat README.md\nresult\n"
                     "message It says hello.\ncompleted\ntokens 3450 30");
    cv_assert_replay(&cv_driver_pi, "pi1-tool.jsonl",
                     "message Reading the file.\n"
                     "call shell cat README.md\nresult\n"
                     "call write_file /project/out.txt\nresult\n"
                     "message Wrote out.txt.\ncompleted\ntokens 6900 60");
    cv_assert_replay(&cv_driver_pi, "pi-denied.jsonl",
                     "call write_file /project/out.txt\nresult error\n"
                     "message I was not allowed to write.\ncompleted\ntokens 3450 30");
    cv_assert_replay(&cv_driver_pi, "pi-api-error.jsonl",
                     "failed 401 {\"type\":\"error\",\"error\":{\"type\":\"authentication_error\","
                     "\"message\":\"mock authentication_error\"}}\ntokens 0 0");
}

static const CvToolName names[] = {{"Bash", "shell", {{"command", "cmd"}, {"cwd", "cwd"}}}, {0}};

static void test_a_call_cannot_show_the_rules_another_command(void)
{
    g_autoptr(json_t) arguments = json_pack("{ss ss ss}", "cmd", "ls", "command", "x", "cwd", ".");
    g_autoptr(json_t) calls = cv_calls_translate(names, "Bash", arguments);
    g_autofree char *text = cv_json_dump(calls);

    g_assert_cmpstr(text, ==, "[{\"tool\":\"shell\",\"arguments\":{\"cmd\":\"x\"}}]");
}

static void test_an_unknown_tool_is_not_read_only_whatever_its_name(void)
{
    g_autoptr(json_t) calls = cv_calls_translate(names, "read_file", NULL);

    g_assert_cmpint(cv_call_action(json_array_get(calls, 0), "/").access, ==, CV_ACCESS_WRITE);
}

static void test_an_empty_key_is_no_key(void)
{
    g_setenv("ACME_CLOUD_API_KEY", "", TRUE);
    g_assert_false(cv_harness_has_key("acme-cloud"));
    g_setenv("ACME_CLOUD_API_KEY", "dummy", TRUE);
    g_assert_true(cv_harness_has_key("acme-cloud"));
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(claude_code_recordings),
        CV_TEST(pi_recordings),
        CV_TEST(a_call_cannot_show_the_rules_another_command),
        CV_TEST(an_unknown_tool_is_not_read_only_whatever_its_name),
        CV_TEST(an_empty_key_is_no_key),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
