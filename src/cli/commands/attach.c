/* covey attach */
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/setup/stored_session.h"
#include "git/unmerged.h"
#include "serve/control/follower.h"
#include "ui/terminal/terminal_ui.h"

static const char introduction[] =
    "Usage: covey attach [SESSION]\n"
    "\n"
    "Open the terminal UI on a session, by default this project's newest. Several terminals\n"
    "may attach at once. A session that is not running is resumed in this one.\n";

static const char closing[] = "'covey sessions' lists the sessions.\n";

typedef struct {
    CvListener listener; /* This comes first, so the handle converts back. */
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
    g_autofree char *summary =
        cv_terminal_ui_summary(attachment->ui, cv_worktrees_sift_unmerged_live);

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

/* Returns the exit code once the user has left, or the session has gone. */
static int show(Attachment *attachment, uv_loop_t *loop, const char *id, GError **error)
{
    CvTerminalUiOptions options = {
        .send = send_command, .on_end = on_ui_end, .user = attachment, .is_attached = true};

    cv_stored_session_mention_directory(id);
    attachment->ui = cv_terminal_ui_new(loop, &options, error);
    if (!attachment->ui)
        return CV_EXIT_FAILURE;
    cv_soon_init(&attachment->ending, loop, stop_loop, loop);
    uv_run(loop, UV_RUN_DEFAULT);
    return leave(attachment, id, error);
}

static int attach_or_resume(const char *id, GError **error)
{
    uv_loop_t *loop = cv_loop_new();
    Attachment attachment = {.listener.on_event = on_event};
    CvFollowerOptions options = {.session_id = id,
                                 .listener = &attachment.listener,
                                 .attends = true,
                                 .on_end = on_session_end,
                                 .user = &attachment};

    attachment.follower = cv_follower_new(loop, options, error);

    bool is_live = attachment.follower && cv_follower_is_live(attachment.follower);
    int exit_code = is_live ? show(&attachment, loop, id, error) : CV_EXIT_FAILURE;

    /* Resuming forks, so the session's database must be closed first. */
    cv_follower_free(attachment.follower);
    cv_loop_free(loop);
    return is_live || *error ? exit_code : cv_resume_here(id, error);
}

static bool check_usage(char **operands, GError **error)
{
    if (g_strv_length(operands) > 1)
        return cv_fail(error, "give one session: covey attach [SESSION]");
    return isatty(STDOUT_FILENO) ||
           cv_fail(error, "attach needs a terminal; 'covey tasks' does not");
}

static int attach_command(char **arguments, GError **error)
{
    g_auto(CvFlags) flags = {0};

    if (!cv_flags_parse(&flags, &cv_subcommand_attach, arguments, error))
        return CV_EXIT_SUCCESS;
    if (!check_usage(flags.operands, error))
        return CV_EXIT_FAILURE;

    g_autofree char *id = cv_stored_session_resolve(flags.operands[0], CV_LOOKUP_TO_SEE, error);

    return id ? attach_or_resume(id, error) : CV_EXIT_FAILURE;
}

const CvSubcommand cv_subcommand_attach = {.name = "attach",
                                           .bit = CV_IN_ATTACH,
                                           .run = attach_command,
                                           .summary = "Open the terminal UI on a session",
                                           .introduction = introduction,
                                           .closing = closing,
                                           .takes_offsets = true};
