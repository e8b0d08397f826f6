#include "cli/interactive.h"

#include <signal.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "ui/terminal/terminal_ui.h"

typedef struct {
    CvSession *session;
    CvUiOutcome outcome;
    CvSoon ending;
} Run;

static void send_command(CvCommand command, void *user)
{
    cv_session_send(((Run *)user)->session, command);
}

static void stop_loop(void *user)
{
    uv_stop(((Run *)user)->ending.loop);
}

/* The session counts as finished only once its last event has been given out. */
static void on_end(CvUiOutcome outcome, void *user)
{
    Run *run = user;

    run->outcome = outcome;
    cv_soon_schedule(&run->ending);
}

/* The keepers clean up, and the store has what a resumed session needs. */
static void abandon(CvTerminalUi *ui, int signal_number)
{
    cv_terminal_ui_free(ui);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static int run_session(Run *run, CvTerminalUi *ui, const CvInteractiveOptions *options)
{
    run->session = cv_session_new(run->ending.loop, &options->session);
    cv_session_subscribe(run->session, cv_terminal_ui_listener(ui));
    for (guint i = 0; i < options->commands->len; i++)
        cv_session_send(run->session, *(CvCommand *)options->commands->pdata[i]);
    uv_run(run->ending.loop, UV_RUN_DEFAULT);
    if (run->outcome.ending == CV_UI_DETACH)
        abandon(ui, run->outcome.signal_number);
    cv_session_free(run->session);

    g_autofree char *summary = cv_terminal_ui_summary(ui);

    cv_terminal_ui_free(ui);
    if (summary)
        fprintf(stderr, "%sTo go on: covey run --session %s\n", summary,
                options->session.stored->id);
    if (run->outcome.signal_number)
        return CV_EXIT_SIGNAL_BASE + run->outcome.signal_number;
    return run->outcome.is_unasked ? CV_EXIT_FAILURE : CV_EXIT_SUCCESS;
}

int cv_interactive_run(const CvInteractiveOptions *options, bool *wants_another)
{
    uv_loop_t *loop = cv_loop_new();
    Run run = {0};
    CvTerminalUiOptions wanted = {send_command, on_end, &run, .warnings = options->warnings};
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
