#include "cli/run/headless.h"

#include <errno.h>

#include "cli/commands.h"
#include "cli/printing.h"
#include "cli/run/outcome.h"
#include "cli/run/session_process.h"
#include "git/unmerged.h"
#include "runtime/team/roster.h"
#include "ui/print/progress.h"

/* An interrupted run waits this long for a reader that has stopped reading. */
enum {
    FLUSH_GRACE_MS = 1000
};

/* Each of the two streams has a feed, and a third feed tracks the outcome. */
enum {
    OWN_FEED = CV_STDERR + 1
};

typedef struct {
    CvListener listener; /* This comes first, so the handle converts back. */
    const CvHeadlessOptions *options;
    CvSessionProcess process;
    CvConsole *console;
    CvListener *printer;
    CvListener *progress;
    CvFeed *feeds[OWN_FEED + 1];
    CvTimer *flush_deadline;
    CvSoon step;

    int write_error;
    bool has_store_failed;
    CvOutcome *outcome;
} Run;

static void on_event(CvListener *listener, CvEvent *event)
{
    cv_outcome_apply(((Run *)listener)->outcome, event);
}

static void end_run(void *user)
{
    uv_stop(((Run *)user)->step.loop);
}

static bool is_flushed(const Run *run, CvStream stream)
{
    return cv_feed_is_current(run->feeds[stream]) &&
           cv_output_is_empty(cv_console_output(run->console, stream));
}

static void advance(void *user)
{
    Run *run = user;

    /* With nobody left to read the answer, going on would only cost money. */
    run->write_error = cv_output_error(cv_console_output(run->console, CV_STDOUT));
    if (run->write_error && !run->process.signal_number &&
        !cv_session_is_finished(run->process.session))
        cv_session_send(run->process.session, (CvCommand){.type = CV_COMMAND_SUSPEND});
    cv_feed_resume(run->feeds[CV_STDOUT]);
    cv_feed_resume(run->feeds[CV_STDERR]);
    if (!cv_session_is_finished(run->process.session))
        return;
    if (is_flushed(run, CV_STDOUT) && is_flushed(run, CV_STDERR) &&
        cv_feed_is_current(run->feeds[OWN_FEED]))
        end_run(run);
    else if (run->process.signal_number && !cv_timer_is_running(run->flush_deadline))
        cv_timer_start(run->flush_deadline, FLUSH_GRACE_MS);
}

/* A program that reads a structured answer must not be given the replies that did not fit. */
static CvPrintMode choose_print_mode(const Run *run)
{
    const CvHeadlessOptions *options = run->options;
    bool is_structured =
        cv_node_get(options->session.root->config->node, "structured_output") != NULL;

    if (options->print_mode == CV_PRINT_MESSAGES && is_structured && !options->items &&
        !cv_console_is_terminal(run->console, CV_STDOUT))
        return CV_PRINT_ANSWERS;
    return options->print_mode;
}

static void start(Run *run, uv_loop_t *loop)
{
    cv_soon_init(&run->step, loop, advance, run);
    run->flush_deadline = cv_timer_new(loop, end_run, run);
    run->console = cv_console_new(loop, advance, run);
    run->printer = cv_printer_new(run->console, choose_print_mode(run), run->options->items);
    run->progress = cv_progress_new(loop, run->console, cv_worktrees_sift_unmerged);
    cv_session_process_start(&run->process, &run->options->session, &run->step);
    cv_session_process_watch_signals(&run->process);
    run->feeds[CV_STDOUT] = cv_session_subscribe(run->process.session, run->printer);
    run->feeds[CV_STDERR] = cv_session_subscribe(run->process.session, run->progress);
    run->feeds[OWN_FEED] = cv_session_subscribe(run->process.session, &run->listener);
    for (size_t i = 0; i < G_N_ELEMENTS(run->feeds); i++)
        cv_feed_watch(run->feeds[i], (CvCallback)cv_soon_schedule, &run->step);
    for (guint i = 0; i < run->options->commands->len; i++)
        cv_session_send(run->process.session, *(CvCommand *)run->options->commands->pdata[i]);
    cv_session_send(run->process.session, (CvCommand){.type = CV_COMMAND_FINISH});
}

static void release(Run *run, GError **error)
{
    cv_session_process_clear(&run->process, error);
    cv_timer_free(run->flush_deadline);
    cv_progress_free(run->progress);
    cv_printer_free(run->printer);
    cv_console_free(run->console);
}

/* If the turn ended in this run, its end has been printed already. */
static bool check_root(const Run *run)
{
    const CvResult *turn = cv_outcome_last_turn(run->outcome);
    CvPrintMode mode = run->options->print_mode;

    if (turn && turn->status != CV_STATUS_COMPLETED) {
        if (cv_outcome_is_from_earlier_run(run->outcome))
            cv_print_error("the root agent %s in an earlier run%s%s",
                           turn->error ? "failed" : "was stopped", turn->error ? ": " : "",
                           turn->error ? turn->error->message : "");
        return false;
    }
    if (!cv_result_has_answer(turn) && !run->options->items &&
        (mode == CV_PRINT_LAST || mode == CV_PRINT_LAST_JSON)) {
        cv_print_error("the root agent ended without a final answer");
        return false;
    }
    return true;
}

/* Takes `errors`, which may be NULL. Returns whether there are none. */
static bool check_tasks(char *errors)
{
    g_autofree char *list = errors;

    if (list)
        fprintf(stderr, "covey: %s\n", list);
    return !list;
}

static int exit_code(const Run *run)
{
    if (run->process.signal_number)
        return CV_EXIT_SIGNAL_BASE + run->process.signal_number;
    if (run->write_error && run->write_error != EPIPE)
        cv_print_error("cannot write to standard output: %s", g_strerror(run->write_error));
    if (run->write_error)
        return CV_EXIT_FAILURE;
    if (run->options->items && !check_tasks(cv_outcome_line_errors(run->outcome)))
        return CV_EXIT_TASK_ERROR;
    if (run->has_store_failed || !check_root(run))
        return CV_EXIT_FAILURE;
    if (run->options->fail_on_task_error && !check_tasks(cv_outcome_task_errors(run->outcome)))
        return CV_EXIT_TASK_ERROR;
    return CV_EXIT_SUCCESS;
}

int cv_headless_run(const CvHeadlessOptions *options)
{
    uv_loop_t *loop = cv_loop_new();
    g_autoptr(CvOutcome) outcome = cv_outcome_new();
    g_autoptr(GError) error = NULL;
    Run run = {
        .listener = {on_event, cv_listener_is_never_full}, .options = options, .outcome = outcome};

    start(&run, loop);
    uv_run(loop, UV_RUN_DEFAULT);
    release(&run, &error);
    cv_loop_free(loop);
    if (error) {
        cv_print_error("%s", error->message);
        run.has_store_failed = true;
    }
    return exit_code(&run);
}
