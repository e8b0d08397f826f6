/* The user_prompt tool, where a front end can ask. */
#include "base/error.h"
#include "suite.h"
#include "tools/builtin.h"
#include "tools/invocation.h"

/* The question that is open. */
static struct {
    CvOp op;
    const json_t *question;
    CvAnswerFn done;
    void *user;
} asked;

static CvOp *ask_user(const CvInvocation *invocation G_GNUC_UNUSED, const json_t *question,
                      CvAnswerFn done, void *user)
{
    asked.question = question;
    asked.done = done;
    asked.user = user;
    return &asked.op;
}

static void do_nothing(void *user G_GNUC_UNUSED)
{
}

static void assert_result(const json_t *answer, const GError *error, const char *expected)
{
    CvToolContext context = {.loop = cv_loop_new(), .ask_user = ask_user};
    CvSoon wake;
    CvInvocation invocation = {.tool = cv_toolset_user_prompt.tools[0],
                               .context = &context,
                               .wake = &wake,
                               .arguments = json_pack("{ss}", "message", "Which?")};

    cv_soon_init(&wake, context.loop, do_nothing, NULL);
    invocation.tool->start(&invocation);
    g_assert_true(invocation.running == &asked.op);
    g_assert_cmpstr(cv_json_get_text(asked.question, "message"), ==, "Which?");

    asked.done(answer, error, asked.user);
    g_assert_cmpstr(invocation.output, ==, expected);
    g_assert_true(invocation.is_error == !answer);

    uv_run(context.loop, UV_RUN_DEFAULT);
    cv_invocation_clear(&invocation);
    cv_loop_free(context.loop);
}

static void test_an_answer_is_passed_on(void)
{
    g_autoptr(json_t) answer = json_pack("{ss}", "colour", "red");

    assert_result(answer, NULL, "{\"action\":\"accept\",\"content\":{\"colour\":\"red\"}}");
}

static void test_declining_and_cancelling_differ(void)
{
    g_autoptr(GError) cancellation = cv_error_new_cancelled();

    assert_result(NULL, NULL, "{\"action\":\"decline\"}");
    assert_result(NULL, cancellation, "{\"action\":\"cancel\"}");
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(an_answer_is_passed_on),
        CV_TEST(declining_and_cancelling_differ),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
