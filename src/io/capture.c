#include "io/capture.h"

#include <sys/wait.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "io/process.h"

enum {
    PATIENCE_MS = 20000,
    MAX_KEPT_BYTES = 64 * 1024,
    MAX_QUOTED_LENGTH = 200,
};

typedef struct {
    CvProcess *process;
    CvTimer *deadline;
    GString *output;
    GString *errors;
    GError *error;
} Capture;

static void keep(GString *kept, const char *bytes, size_t length)
{
    if (kept->len < MAX_KEPT_BYTES)
        g_string_append_len(kept, bytes, (gssize)length);
}

static void on_output(const char *bytes, size_t length, void *capture)
{
    keep(((Capture *)capture)->output, bytes, length);
}

static void on_error_output(const char *bytes, size_t length, void *capture)
{
    keep(((Capture *)capture)->errors, bytes, length);
}

static void on_deadline(void *user)
{
    Capture *capture = user;

    cv_fail(&capture->error, "it did not finish within %d seconds", PATIENCE_MS / 1000);
    cv_process_stop(capture->process);
}

static void describe_exit(Capture *capture, int wait_status)
{
    g_autofree char *complaint = cv_text_one_line(capture->errors->str, MAX_QUOTED_LENGTH);

    if (*complaint)
        cv_fail(&capture->error, "%s", complaint);
    else if (WIFEXITED(wait_status))
        cv_fail(&capture->error, "it exited with code %d", WEXITSTATUS(wait_status));
    else
        cv_fail(&capture->error, "it was ended by signal %d", WTERMSIG(wait_status));
}

static void on_done(const CvProcessExit *exit, const GError *error, void *user)
{
    Capture *capture = user;

    cv_timer_free(capture->deadline);
    if (capture->error)
        return; /* it ran out of time */
    if (error)
        capture->error = g_error_copy(error);
    else if (exit->wait_status != 0)
        describe_exit(capture, exit->wait_status);
}

char *cv_process_capture(const char *const *arguments, const char *directory, GError **error)
{
    static const CvProcessHandler handler = {on_output, on_error_output, on_done};
    g_auto(GStrv) environment = cv_environment_for_child();
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) errors = g_string_new(NULL);
    CvProcessOptions options = {.sandbox = &cv_no_sandbox,
                                .arguments = arguments,
                                .environment = (const char *const *)environment,
                                .directory = directory};
    uv_loop_t *loop = cv_loop_new();
    Capture capture = {.output = output, .errors = errors};

    capture.deadline = cv_timer_new(loop, on_deadline, &capture);
    cv_timer_start(capture.deadline, PATIENCE_MS);
    capture.process = cv_process_start(loop, &options, &handler, &capture);
    uv_run(loop, UV_RUN_DEFAULT);
    cv_loop_free(loop);
    if (!capture.error)
        return g_strdup(output->str);
    g_propagate_error(error, capture.error);
    return NULL;
}
