#include "replay.h"
#include "suite.h"

/* Returns the owned bytes with which the driver replies to `line`. */
static GString *reply_to(const char *line)
{
    CvSecrets *secrets = cv_secrets_new();
    CvHarnessJob job = {.instruction = "", .message = "Do the task.", .directory = "/project"};
    CvHarnessConnection *connection = cv_harness_connection_new(&cv_driver_codex, &job, secrets);
    bool is_last = false;

    g_string_free(cv_harness_connection_take_input(connection, &is_last), TRUE);
    cv_harness_connection_feed(connection, line, strlen(line));
    cv_harness_connection_end(connection);

    GString *reply = cv_harness_connection_take_input(connection, &is_last);

    cv_harness_connection_free(connection);
    cv_secrets_free(secrets);
    return reply;
}

static void test_app_server_recording(void)
{
    cv_assert_replay(&cv_driver_codex, "codex-app-server-denied.jsonl",
                     "call write_file /project/out.txt\n"
                     "ask write_file /project/out.txt\n"
                     "result error\n"
                     "call shell touch made.txt\n"
                     "ask shell touch made.txt\n"
                     "result error\n"
                     "message I was not allowed to write.\n"
                     "completed\n"
                     "tokens 6600 60");
}

static void test_an_unknown_request_gets_an_error(void)
{
    g_autoptr(GString) reply =
        reply_to("{\"id\":\"a\",\"method\":\"item/permissions/requestApproval\"}");

    g_assert_true(g_str_has_prefix(reply->str, "{\"id\":\"a\",\"error\":{\"code\":-32601,"));
}

static void test_a_question_that_cannot_be_judged_is_declined(void)
{
    static const char *const questions[] = {
        "{\"id\":7,\"method\":\"item/fileChange/requestApproval\",\"params\":{\"itemId\":\"x\"}}",
        "{\"id\":7,\"method\":\"item/commandExecution/requestApproval\"}",
        ("{\"id\":7,\"method\":\"item/commandExecution/requestApproval\","
         "\"params\":{\"kind\":\"writeStdin\",\"command\":\"ls\"}}"),
    };

    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
        g_autoptr(GString) reply = reply_to(questions[i]);

        g_assert_cmpstr(reply->str, ==, "{\"id\":7,\"result\":{\"decision\":\"decline\"}}\n");
    }
}

static void test_a_thread_that_would_not_ask_gets_no_turn(void)
{
    static const char started[] =
        "{\"id\":2,\"result\":{\"approvalPolicy\":\"never\",\"approvalsReviewer\":\"user\"}}";
    g_autoptr(GString) reply = reply_to(started);
    g_autofree char *story = cv_replay(&cv_driver_codex, started, 1);

    g_assert_cmpstr(reply->str, ==, "");
    g_assert_true(g_str_has_prefix(story, "failed its managed settings"));
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(app_server_recording),
        CV_TEST(an_unknown_request_gets_an_error),
        CV_TEST(a_question_that_cannot_be_judged_is_declined),
        CV_TEST(a_thread_that_would_not_ask_gets_no_turn),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
