#include "io/capture.h"

#include "base/error.h"
#include "base/text.h"
#include "io/process.h"

enum {
    PATIENCE_MS = 20000,
    MAX_KEPT_BYTES = 64 * 1024,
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

static void on_done(const CvProcessExit *exit, const GError *error, void *user)
{
    Capture *capture = user;
    g_autofree char *complaint = cv_text_one_line(capture->errors->str, 200);

    if (!capture->error && (error || exit->wait_status != 0))
        cv_fail(&capture->error, "%s", error ? error->message : complaint);
    cv_timer_free(capture->deadline);
}

char *cv_process_capture(const char *const *arguments, const char *directory, GError **error)
{
    static const CvProcessHandler handler = {on_output, on_error_output, on_done};
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) errors = g_string_new(NULL);
    CvProcessOptions options = {arguments, (const char *const *)environment, directory, false};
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
