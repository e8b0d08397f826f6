#include "cli/run/interactive.h"

#include <signal.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/printing.h"
#include "cli/run/detach.h"
#include "cli/run/session_process.h"
#include "git/unmerged.h"
#include "ui/terminal/terminal_ui.h"

typedef struct {
    CvListener listener; /* This comes first, so the handle converts back. */
    CvTerminalUi *ui;    /* This is NULL once the UI has closed. */
    CvSessionProcess process;
    CvUiOutcome outcome;
    bool has_outcome;
    CvSoon ending;
} Run;

static void on_event(CvListener *listener, CvEvent *event)
{
    const Run *run = (Run *)listener;
    CvListener *ui = run->ui ? cv_terminal_ui_listener(run->ui) : NULL;

    if (ui)
        ui->on_event(ui, event);
}

static void send_command(CvCommand command, void *user)
{
    cv_session_send(((Run *)user)->process.session, command);
}

/* The loop runs until the UI has ended. After a detach, it runs again until the session ends. */
static void stop_loop(void *user)
{
    const Run *run = user;

    if (run->ui ? run->has_outcome : cv_session_is_finished(run->process.session))
        uv_stop(run->ending.loop);
}

/* The loop stops on a later turn, as the session counts as finished only after its last event. */
static void on_end(CvUiOutcome outcome, void *user)
{
    Run *run = user;

    run->outcome = outcome;
    run->has_outcome = true;
    cv_soon_schedule(&run->ending);
}

/* The user will not wait, so let the signal kill the process. The keepers clean up, and the store
 * has what a resumed session needs. */
static void abandon(CvTerminalUi *ui, int signal_number)
{
    cv_terminal_ui_free(ui);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static int go_on_detached(Run *run, const char *session_id)
{
    g_autoptr(GError) error = NULL;

    g_clear_pointer(&run->ui, cv_terminal_ui_free);
    cv_detach_complete(session_id);
    cv_session_process_watch_signals(&run->process);
    cv_session_process_detach(&run->process);
    if (!cv_session_is_finished(run->process.session))
        uv_run(run->ending.loop, UV_RUN_DEFAULT);
    cv_session_process_clear(&run->process, &error);
    if (error)
        cv_print_error("%s", error->message);
    return error ? CV_EXIT_FAILURE : CV_EXIT_SUCCESS;
}

static int run_session(Run *run, CvTerminalUi *ui, const CvInteractiveOptions *options)
{
    g_autoptr(GError) error = NULL;

    run->ui = ui;
    cv_session_process_start(&run->process, &options->session, &run->ending);
    cv_session_subscribe(run->process.session, &run->listener);
    for (guint i = 0; i < options->commands->len; i++)
        send_command(*(CvCommand *)options->commands->pdata[i], run);
    uv_run(run->ending.loop, UV_RUN_DEFAULT);
    if (run->outcome.ending == CV_UI_DETACH && !run->outcome.signal_number)
        return go_on_detached(run, options->session.stored->id);
    if (run->outcome.ending == CV_UI_DETACH)
        abandon(ui, run->outcome.signal_number);
    cv_session_process_clear(&run->process, &error);

    g_autofree char *summary = cv_terminal_ui_summary(ui, cv_worktrees_sift_unmerged);

    cv_terminal_ui_free(ui);
    if (error)
        cv_print_error("%s", error->message);
    if (summary)
        fprintf(stderr, "%sTo go on: covey run --session %s\n", summary,
                options->session.stored->id);
    if (run->outcome.signal_number)
        return CV_EXIT_SIGNAL_BASE + run->outcome.signal_number;
    return run->outcome.is_unasked || error ? CV_EXIT_FAILURE : CV_EXIT_SUCCESS;
}

int cv_interactive_run(const CvInteractiveOptions *options, bool *wants_another)
{
    uv_loop_t *loop = cv_loop_new();
    Run run = {.listener = {on_event, cv_listener_is_never_full}};
    CvTerminalUiOptions wanted = {
        .send = send_command, .on_end = on_end, .user = &run, .warnings = options->warnings};
    g_autoptr(GError) error = NULL;
    CvTerminalUi *ui = cv_terminal_ui_new(loop, &wanted, &error);
    int exit_code = CV_EXIT_FAILURE;

    cv_soon_init(&run.ending, loop, stop_loop, &run);
    if (ui)
        exit_code = run_session(&run, ui, options);
    else
        cv_print_error("%s", error->message);
    cv_loop_free(loop);
    *wants_another = run.outcome.ending == CV_UI_NEW_SESSION;
    return exit_code;
}
