#include <sys/wait.h>

#include "io/process.h"
#include "suite.h"

static void on_output(const char *bytes G_GNUC_UNUSED, size_t length G_GNUC_UNUSED,
                      void *user G_GNUC_UNUSED)
{
}

static void on_done(const CvProcessExit *exit, const GError *error, void *code)
{
    g_assert_no_error((GError *)error);
    *(int *)code = WEXITSTATUS(exit->wait_status);
}

static int run_in(const CvSandbox *sandbox)
{
    static const CvProcessHandler handler = {.on_output = on_output, .done = on_done};
    CvProcessOptions options = {.sandbox = sandbox,
                                .arguments = (const char *const[]){"/bin/sh", "-c", "exit 7", NULL},
                                .environment = (const char *const[]){NULL},
                                .directory = "/"};
    uv_loop_t *loop = cv_loop_new();
    int code = -1;

    cv_process_start(loop, &options, &handler, &code);
    uv_run(loop, UV_RUN_DEFAULT);
    cv_loop_free(loop);
    return code;
}

static void test_a_child_that_states_no_sandbox_runs(void)
{
    g_assert_cmpint(run_in(&cv_no_sandbox), ==, 7);
}

static void test_a_child_whose_sandbox_was_forgotten_is_a_bug(void)
{
    if (g_test_subprocess()) {
        run_in(NULL);
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_failed();
    g_test_trap_assert_stderr("*assertion failed*sandbox*");
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(a_child_that_states_no_sandbox_runs),
        CV_TEST(a_child_whose_sandbox_was_forgotten_is_a_bug),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
