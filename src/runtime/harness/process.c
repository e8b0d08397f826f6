#include "runtime/harness/process.h"

#include <sys/wait.h>

#include "base/duration.h"
#include "base/text.h"
#include "io/process.h"
#include "runtime/harness/relay.h"
#include "runtime/task/progress.h"

enum {
    /* The CLI has this long to end its turn after an interrupt, and to exit after its turn. */
    GRACE_MS = 2000,
    FAILURE_GRACE_MS = 200,
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvTask *task;
    CvHarnessConnection *connection;
    CvRelay *relay;
    CvDelegation *delegation; /* or NULL */
    CvSoon calls_answered;
    CvProcess *process; /* NULL once it has ended */
    CvSoon step;
    CvTimer *watchdog;
    bool is_exiting; /* the watchdog then times the grace period, not silence */
    bool has_spoken; /* since the watchdog was last set */
    CvProcessExit exit;
    char *failure; /* covey's own reason, which overrides the CLI's */
    CvDoneFn done;
    void *user;
} Run;

static void await_exit(Run *run, uint64_t grace_ms)
{
    if (!run->is_exiting)
        cv_timer_start(run->watchdog, grace_ms);
    run->is_exiting = true;
}

/* Takes `failure`. */
static void stop(Run *run, char *failure)
{
    if (run->failure || cv_relay_turn_end(run->relay))
        g_free(failure);
    else
        run->failure = failure;
    cv_relay_cancel(run->relay);
    cv_delegation_hold(run->delegation);
    if (run->process && !run->is_exiting)
        await_exit(run, cv_harness_connection_interrupt(run->connection) ? GRACE_MS : 0);
    cv_soon_schedule(&run->step);
}

static void cancel(CvOp *op)
{
    stop((Run *)op, g_strdup("stopped"));
}

static void on_watchdog(void *user)
{
    Run *run = user;
    g_autofree char *silence =
        cv_duration_format(cv_harness_connection_allowed_silence_ms(run->connection));

    if (run->is_exiting)
        cv_process_stop(run->process);
    else if (!cv_delegation_is_busy(run->delegation))
        stop(run, g_strdup_printf("stalled: no event for %s (see --idle-timeout)", silence));
}

/* The CLI's silence counts only from the last answer of a task tool. */
static void on_calls_answered(void *user)
{
    Run *run = user;

    run->has_spoken = true;
    cv_soon_schedule(&run->step);
}

static char *describe_silent_end(const Run *run)
{
    int status = run->exit.wait_status;

    if (WIFSIGNALED(status))
        return g_strdup_printf("it was killed (%s) before giving a result",
                               g_strsignal(WTERMSIG(status)));
    return g_strdup_printf("it exited with code %d without giving a result", WEXITSTATUS(status));
}

static void append_evidence(GString *message, const char *label, const char *line)
{
    if (!cv_text_is_blank(line))
        g_string_append_printf(message, "; %s: %s", label, line);
}

static GError *make_error(const Run *run)
{
    const CvHarnessEvent *verdict = cv_relay_turn_end(run->relay);

    if (!run->failure && verdict && !verdict->is_error)
        return NULL;

    g_autofree char *silent_end = describe_silent_end(run);
    const char *reported = verdict ? verdict->text : silent_end;
    g_autofree char *errors = cv_harness_connection_error_tail(run->connection);
    g_autoptr(GString) message = g_string_new(NULL);

    g_string_printf(message, "%s: %s", run->task->agent->driver->name,
                    run->failure ? run->failure : reported);
    append_evidence(message, "it last printed",
                    verdict ? NULL : cv_harness_connection_stray_line(run->connection));
    append_evidence(message, "its standard error ends with", errors);
    return g_error_new_literal(CV_ERROR, CV_ERROR_MODEL, message->str);
}

static void finish(Run *run)
{
    g_autoptr(GError) error = make_error(run);

    if (run->exit.survivors > 0)
        cv_task_note_remark(run->task, "some of its processes could not be ended");
    cv_relay_free(run->relay);
    cv_soon_cancel(&run->calls_answered);
    run->done(error, run->user);
    cv_harness_connection_free(run->connection);
    cv_timer_free(run->watchdog);
    g_free(run->failure);
    g_free(run);
}

static void pass_input(Run *run)
{
    bool is_last = false;
    g_autoptr(GString) input = cv_harness_connection_take_input(run->connection, &is_last);

    cv_process_write(run->process, input->str, input->len);
    if (is_last)
        cv_process_close_input(run->process);
}

/* While the CLI waits for an answer from covey or the user, its silence is not a stall. */
static void watch_for_stall(Run *run, bool is_current)
{
    if (!is_current) {
        cv_timer_stop(run->watchdog);
        return;
    }
    if (run->has_spoken || !cv_timer_is_running(run->watchdog))
        cv_timer_start(run->watchdog, cv_harness_connection_allowed_silence_ms(run->connection));
    run->has_spoken = false;
}

static void advance(void *user)
{
    Run *run = user;
    bool is_current = cv_relay_advance(run->relay);
    const CvHarnessEvent *verdict = cv_relay_turn_end(run->relay);

    if (!run->process) {
        /* Passing on events can fail the task, which cancels this run and so schedules it again. */
        if (is_current && !run->step.scheduled && !cv_delegation_is_busy(run->delegation))
            finish(run);
        return;
    }
    pass_input(run);
    /* After a failure the CLI may be in the middle of retrying, and would not exit by itself. */
    if (verdict)
        await_exit(run, verdict->is_error ? FAILURE_GRACE_MS : GRACE_MS);
    if (!run->is_exiting)
        watch_for_stall(run, is_current);
}

static void on_output(const char *bytes, size_t length, void *user)
{
    Run *run = user;

    run->has_spoken |= cv_harness_connection_feed(run->connection, bytes, length);
    cv_soon_schedule(&run->step);
}

static void on_error_output(const char *bytes, size_t length, void *user)
{
    Run *run = user;
    uint64_t silence_ms = cv_harness_connection_allowed_silence_ms(run->connection);

    cv_harness_connection_feed_errors(run->connection, bytes, length);
    run->has_spoken |= cv_harness_connection_allowed_silence_ms(run->connection) != silence_ms;
    cv_soon_schedule(&run->step);
}

static void on_ended(const CvProcessExit *exit, const GError *error, void *user)
{
    Run *run = user;

    run->process = NULL;
    run->exit = *exit;
    cv_timer_stop(run->watchdog);
    cv_harness_connection_end(run->connection);
    cv_delegation_end(run->delegation);
    if (error && !run->failure)
        run->failure = g_strdup(error->message);
    cv_soon_schedule(&run->step);
}

static void on_start(pid_t keeper, void *user)
{
    Run *run = user;

    if (run->delegation)
        cv_delegation_begin(run->delegation, keeper, &run->calls_answered);
}

CvOp *cv_harness_process_start(CvTask *task, const CvHarnessJob *job, const CvLaunch *launch,
                               CvDelegation *delegation, CvDoneFn done, void *user)
{
    static const CvProcessHandler handler = {on_output, on_error_output, on_ended};
    const CvToolContext *context = task->tools;
    CvProcessOptions options = {.sandbox = context->sandbox,
                                .arguments = (const char *const *)launch->arguments->pdata,
                                .environment = (const char *const *)launch->environment,
                                .directory = job->directory,
                                .has_input = true,
                                .on_start = on_start};
    Run *run = g_new(Run, 1);

    *run =
        (Run){.op.cancel = cancel,
              .task = task,
              .connection = cv_harness_connection_new(task->agent->driver, job, context->secrets),
              .watchdog = cv_timer_new(context->loop, on_watchdog, run),
              .delegation = delegation,
              .has_spoken = true,
              .done = done,
              .user = user};
    cv_soon_init(&run->step, context->loop, advance, run);
    run->relay = cv_relay_new(task, run->connection, &run->step);
    cv_soon_init(&run->calls_answered, context->loop, on_calls_answered, run);
    run->process = cv_process_start(context->loop, &options, &handler, run);
    cv_soon_schedule(&run->step);
    return &run->op;
}
