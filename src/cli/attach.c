/* covey attach */
#include <unistd.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/printing.h"
#include "cli/stored.h"
#include "serve/follower.h"
#include "ui/terminal/terminal_ui.h"

static const char introduction[] =
    "Usage: covey attach [SESSION]\n"
    "\n"
    "Open the terminal UI on a session, by default the newest. Several terminals may\n"
    "attach at once. A session that is not running is resumed in this one.\n";

typedef struct {
    CvListener listener; /* first, so the handle converts back */
    CvTerminalUi *ui;
    CvFollower *follower;
    CvUiOutcome outcome;
    bool has_left;
    GError *error;
    CvSoon ending;
} Attachment;

static void on_event(CvListener *listener, CvEvent *event)
{
    CvListener *ui = cv_terminal_ui_listener(((Attachment *)listener)->ui);

    ui->on_event(ui, event);
}

static void send_command(CvCommand command, void *user)
{
    const Attachment *attachment = user;

    if (cv_follower_is_live(attachment->follower))
        cv_follower_send(attachment->follower, command);
}

static void stop_loop(void *loop)
{
    uv_stop(loop);
}

static void on_ui_end(CvUiOutcome outcome, void *user)
{
    Attachment *attachment = user;

    attachment->outcome = outcome;
    attachment->has_left = true;
    cv_soon_schedule(&attachment->ending);
}

static void on_session_end(const GError *error, void *user)
{
    Attachment *attachment = user;

    if (!attachment->has_left)
        cv_fail(&attachment->error, "%s",
                error ? error->message
                      : "the session's process has gone; attach again to resume it");
    cv_soon_schedule(&attachment->ending);
}

static int leave(Attachment *attachment, const char *id, GError **error)
{
    g_autofree char *summary = cv_terminal_ui_summary(attachment->ui);

    cv_terminal_ui_free(attachment->ui);
    cv_soon_cancel(&attachment->ending);
    if (attachment->error)
        g_propagate_error(error, attachment->error);
    else
        fprintf(stderr, "%sTo see it again: covey attach %s\n", summary ? summary : "", id);
    if (attachment->outcome.signal_number)
        return CV_EXIT_SIGNAL_BASE + attachment->outcome.signal_number;
    return CV_EXIT_SUCCESS;
}

/* Returns -1 if the session is not live. */
static int attach(uv_loop_t *loop, const char *id, GError **error)
{
    Attachment attachment = {.listener.on_event = on_event};
    CvFollowerOptions following = {id, &attachment.listener, true, on_session_end, &attachment};
    CvTerminalUiOptions wanted = {send_command, on_ui_end, &attachment, .is_attached = true};
    g_autoptr(CvFollower) follower = cv_follower_new(loop, following, error);

    if (!follower || !cv_follower_is_live(follower))
        return follower ? -1 : CV_EXIT_FAILURE;
    attachment.follower = follower;
    attachment.ui = cv_terminal_ui_new(loop, &wanted, error);
    if (!attachment.ui)
        return CV_EXIT_FAILURE;
    cv_soon_init(&attachment.ending, loop, stop_loop, loop);
    uv_run(loop, UV_RUN_DEFAULT);
    return leave(&attachment, id, error);
}

static int attach_or_resume(const char *name, GError **error)
{
    g_autofree char *id = cv_stored_resolve(name, error);

    if (!id)
        return CV_EXIT_FAILURE;

    uv_loop_t *loop = cv_loop_new();
    int exit_code = attach(loop, id, error);

    cv_loop_free(loop);
    return exit_code >= 0 ? exit_code : cv_resume_here(id);
}

static bool check_usage(char **operands, GError **error)
{
    if (g_strv_length(operands) > 1)
        return cv_fail(error, "give one session: covey attach [SESSION]");
    return isatty(STDOUT_FILENO) ||
           cv_fail(error, "attach needs a terminal; 'covey tasks' does not");
}

int cv_command_attach(char **arguments)
{
    const GOptionEntry flags[] = {G_OPTION_ENTRY_NULL};
    g_auto(GStrv) moved = cv_flags_protect_numbers(arguments);
    g_auto(GStrv) operands = NULL;
    g_autoptr(GError) error = NULL;
    bool wants_help = false;
    int exit_code = CV_EXIT_SUCCESS;

    if (cv_flags_parse(moved, flags, &operands, &wants_help, &error) && !wants_help &&
        check_usage(operands, &error))
        exit_code = attach_or_resume(operands[0], &error);
    if (wants_help)
        cv_flags_print_help(introduction, flags, "'covey sessions' lists the sessions.\n");
    return cv_conclude(exit_code, error);
}
