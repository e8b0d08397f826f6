/* How long a harness may go without an event. The lines are the real CLIs', cut to what matters. */
#include <string.h>

#include "harness/connection.h"
#include "suite.h"

enum {
    IDLE_MS = 20000,
    CALL_MS = IDLE_MS + 30 * 60 * 1000,
};

typedef struct {
    const char *line;    /* with ' for " */
    uint64_t silence_ms; /* that is allowed after it */
} Step;

static void assert_steps(const CvDriver *driver, const Step *steps)
{
    CvSecrets *secrets = cv_secrets_new();
    CvHarnessJob job = {.message = "Work.", .directory = "/project", .idle_timeout_ms = IDLE_MS};
    CvHarnessConnection *connection = cv_harness_connection_new(driver, &job, secrets);

    for (const Step *step = steps; step->line; step++) {
        g_autofree char *line = g_strdelimit(g_strconcat(step->line, "\n", NULL), "'", '"');

        g_assert_true(cv_harness_connection_feed(connection, line, strlen(line)));
        g_assert_cmpuint(cv_harness_connection_allowed_silence_ms(connection), ==,
                         step->silence_ms);
    }
    cv_harness_connection_free(connection);
    cv_secrets_free(secrets);
}

static void test_an_announced_retry_delay_is_no_stall(void)
{
    static const Step claude[] = {
        {"{'type':'system','subtype':'api_retry','retry_delay_ms':60000}", IDLE_MS + 60000},
        {"{'type':'system','subtype':'api_retry','retry_delay_ms':86400000}", CALL_MS},
        {"{'type':'stream_event','event':{'delta':{'text':'Again.'}}}", IDLE_MS},
        {0},
    };
    static const Step pi[] = {
        {"{'type':'auto_retry_start','delayMs':60000}", IDLE_MS + 60000},
        {"{'type':'response','command':'get_state','success':true}", IDLE_MS + 60000},
        {0},
    };

    assert_steps(&cv_driver_claude_code, claude);
    assert_steps(&cv_driver_pi, pi);
}

static void test_a_sub_agent_may_be_silent_only_in_its_own_calls(void)
{
    static const Step steps[] = {
        {"{'type':'assistant','message':{'content':[{'type':'tool_use','id':'a','name':'Agent'},"
         "{'type':'tool_use','id':'queued','name':'Bash'}]}}",
         IDLE_MS},
        {"{'type':'control_request','request':{'subtype':'can_use_tool','tool_use_id':'a'}}",
         CALL_MS},
        {"{'type':'system','subtype':'task_started','task_type':'local_agent','tool_use_id':'a'}",
         IDLE_MS},
        {"{'type':'control_request','request':{'subtype':'can_use_tool','tool_use_id':'b'}}",
         CALL_MS},
        {"{'type':'user','message':{'content':[{'type':'tool_result','tool_use_id':'b'}]}}",
         IDLE_MS},
        {0},
    };

    assert_steps(&cv_driver_claude_code, steps);
}

static void test_a_command_left_running_excuses_only_one_poll(void)
{
    static const Step steps[] = {
        {"{'method':'turn/started','params':{'turn':{'id':'t'}}}", IDLE_MS},
        {"{'method':'item/started','params':{'item':{'id':'a','command':'serve'}}}", CALL_MS},
        {"{'method':'thread/tokenUsage/updated','params':{'turnId':'t'}}", 2 * IDLE_MS},
        {"{'method':'item/completed','params':{'item':{'id':'a','command':'serve'}}}", IDLE_MS},
        {0},
    };

    assert_steps(&cv_driver_codex, steps);
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(an_announced_retry_delay_is_no_stall),
        CV_TEST(a_sub_agent_may_be_silent_only_in_its_own_calls),
        CV_TEST(a_command_left_running_excuses_only_one_poll),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
