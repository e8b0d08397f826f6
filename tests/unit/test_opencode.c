/* The opencode driver: its events, and its calls. Nothing here runs opencode. */
#include "replay.h"
#include "suite.h"

#define STEP_START "{\"type\":\"step_start\"}\n"
#define STEP_FINISH(reason) "{\"type\":\"step_finish\",\"part\":{\"reason\":\"" reason "\"}}\n"
#define REMARK "{\"type\":\"text\",\"part\":{\"text\":\"Looking.\"}}\n"
#define OVERFLOW "{\"type\":\"error\",\"error\":{\"name\":\"ContextOverflowError\"}}\n"

static void test_recordings_parse_at_any_split(void)
{
    cv_assert_replay(&cv_driver_opencode, "opencode-text.jsonl",
                     "message Hello from the mock.\ncompleted\ntokens 1150 10");
    cv_assert_replay(&cv_driver_opencode, "opencode-tool.jsonl",
                     "message Reading the file.\ncall shell cat README.md\nresult\n"
                     "call write_file /project/out.txt\nresult\n"
                     "message Wrote out.txt.\ncompleted\ntokens 6900 60");
    cv_assert_replay(&cv_driver_opencode, "opencode-denied.jsonl",
                     "call write_file /project/out.txt\ndenial write_file /project/out.txt\n"
                     "result error\ncall shell touch made.txt\ndenial shell touch made.txt\n"
                     "result error\nmessage I was not allowed to write.\ncompleted\n"
                     "tokens 6900 60");
    cv_assert_replay(&cv_driver_opencode, "opencode-api-error.jsonl",
                     "failed HTTP 401: mock authentication_error\ntokens 0 0");
}

static void assert_story(const char *stream, const char *expected)
{
    g_autofree char *story = cv_replay(&cv_driver_opencode, stream, 1);

    g_assert_cmpstr(story, ==, expected);
}

static void test_only_a_last_step_that_stops_completes(void)
{
    assert_story(STEP_START STEP_FINISH("tool-calls"), "tokens 0 0");
    assert_story(STEP_START STEP_FINISH("stop") STEP_START, "tokens 0 0");
    assert_story(STEP_START STEP_FINISH("length"),
                 "failed the reply was cut off at the model's output limit\ntokens 0 0");
    assert_story(STEP_START STEP_FINISH("stop") OVERFLOW,
                 "failed ContextOverflowError\ntokens 0 0");
    assert_story(OVERFLOW STEP_START STEP_FINISH("stop"), "completed\ntokens 0 0");
}

static void test_a_blank_last_reply_follows_an_earlier_remark(void)
{
    assert_story(STEP_START REMARK STEP_FINISH("tool-calls") STEP_START STEP_FINISH("stop"),
                 "message Looking.\nmessage \ncompleted\ntokens 0 0");
}

static CvHarnessEvent *first_event(const char *line, CvHarnessEventType type)
{
    const char *log = "timestamp=0 level=INFO message=stream providerID=mine modelID=small\n";
    CvSecrets *secrets = cv_secrets_new();
    CvHarnessJob job = {.message = "Do the task."};
    CvHarnessConnection *connection = cv_harness_connection_new(&cv_driver_opencode, &job, secrets);

    cv_harness_connection_feed_errors(connection, log, strlen(log));
    cv_harness_connection_feed(connection, line, strlen(line));
    cv_harness_connection_end(connection);

    g_autoptr(CvHarnessEvent) request = cv_harness_connection_take_event(connection);
    CvHarnessEvent *event = cv_harness_connection_take_event(connection);

    g_assert_nonnull(event);
    g_assert_cmpint(request->type, ==, CV_HARNESS_EVENT_REQUEST);
    g_assert_cmpint(event->type, ==, type);
    cv_harness_connection_free(connection);
    cv_secrets_free(secrets);
    return event;
}

static void test_reasoning_is_output_and_a_cost_of_zero_is_unknown(void)
{
    g_autoptr(CvHarnessEvent) event =
        first_event("{\"type\":\"step_finish\",\"part\":{\"cost\":0,"
                    "\"tokens\":{\"input\":100,\"output\":7,\"reasoning\":5}}}",
                    CV_HARNESS_EVENT_USAGE);

    g_assert_false(event->meter.has_cost);
    g_assert_cmpstr(event->meter.provider, ==, "mine");
    g_assert_cmpstr(event->meter.model, ==, "small");
    g_assert_cmpint(event->meter.total.output_tokens, ==, 12);
    g_assert_cmpint(event->meter.context.tokens, ==, 112);
}

static void test_a_patch_writes_each_of_its_paths(void)
{
    g_autoptr(CvHarnessEvent) event = first_event(
        "{\"type\":\"tool_use\",\"part\":{\"tool\":\"apply_patch\",\"state\":{\"input\":{"
        "\"patchText\":\"*** Update File: a\\n*** Move to: b c\\r\\n+*** Add File: d\\n\"}}}}",
        CV_HARNESS_EVENT_CALL);
    g_autofree char *calls = cv_json_dump(event->calls);

    g_assert_cmpstr(calls, ==,
                    "[{\"tool\":\"write_file\",\"arguments\":{\"path\":\"a\"}},"
                    "{\"tool\":\"write_file\",\"arguments\":{\"path\":\"b c\"}}]");
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(recordings_parse_at_any_split),
        CV_TEST(only_a_last_step_that_stops_completes),
        CV_TEST(a_blank_last_reply_follows_an_earlier_remark),
        CV_TEST(reasoning_is_output_and_a_cost_of_zero_is_unknown),
        CV_TEST(a_patch_writes_each_of_its_paths),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
