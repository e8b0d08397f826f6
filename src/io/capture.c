#include "io/capture.h"

#include <string.h>

enum {
    CANCEL_POLL_MS = 50
};

typedef struct {
    CvCapture *capture;
    CvProcess *process;
    CvTimer *watchdog;
    int64_t deadline_us;
    GError *error;
} Run;

static void on_output(const char *bytes, size_t length, void *run)
{
    const CvCapture *capture = ((Run *)run)->capture;

    if (capture->output->len < capture->max_bytes)
        g_string_append_len(capture->output, bytes, (gssize)length);
}

static void on_error_output(const char *bytes, size_t length, void *run)
{
    const CvCapture *capture = ((Run *)run)->capture;

    if (capture->errors->len < capture->max_bytes)
        g_string_append_len(capture->errors, bytes, (gssize)length);
}

static void on_watchdog(void *user)
{
    const Run *run = user;
    CvCapture *capture = run->capture;

    capture->has_timed_out = g_get_monotonic_time() > run->deadline_us;
    capture->was_cancelled = capture->is_cancelled && *capture->is_cancelled;
    if (capture->has_timed_out || capture->was_cancelled)
        cv_process_stop(run->process);
    else
        cv_timer_start(run->watchdog, CANCEL_POLL_MS);
}

static void on_done(const CvProcessExit *exit, const GError *error, void *user)
{
    Run *run = user;

    run->capture->wait_status = exit->wait_status;
    run->error = error ? g_error_copy(error) : NULL;
    cv_timer_free(run->watchdog);
}

bool cv_process_capture(const CvProcessOptions *options, CvCapture *capture, GError **error)
{
    CvProcessHandler handler = {on_output, capture->errors ? on_error_output : NULL, on_done};
    uv_loop_t *loop = cv_loop_new();
    Run run = {capture,
               .deadline_us = g_get_monotonic_time() + capture->patience_s * G_TIME_SPAN_SECOND};

    run.watchdog = cv_timer_new(loop, on_watchdog, &run);
    cv_timer_start(run.watchdog, CANCEL_POLL_MS);
    run.process = cv_process_start(loop, options, &handler, &run);
    for (guint i = 0; capture->input && i < capture->input->len; i++)
        cv_process_write(run.process, capture->input->pdata[i],
                         strlen(capture->input->pdata[i]) + 1);
    cv_process_close_input(run.process);
    uv_run(loop, UV_RUN_DEFAULT);
    cv_loop_free(loop);
    if (run.error)
        g_propagate_error(error, run.error);
    return !run.error;
}
