#include "ui/terminal/quit.h"

#include <signal.h>

/* These are in the order of the quit dialog, so that each value is also its index there. */
typedef enum {
    CHOICE_STOP,
    CHOICE_DETACH,
    CHOICE_SUSPEND,
    CHOICE_STAY,
} Choice;

void cv_quit_now(CvTerminalUi *ui)
{
    if (ui->has_ended)
        return;
    ui->has_ended = true;
    if (!ui->is_quitting)
        ui->outcome = (CvUiOutcome){CV_UI_QUIT, .is_unasked = true};
    ui->is_quitting = true;
    ui->options.on_end(ui->outcome, ui->options.user);
}

static void detach(CvTerminalUi *ui)
{
    ui->is_quitting = true;
    ui->outcome.ending = CV_UI_DETACH;
    cv_quit_now(ui);
}

static void end_session(CvTerminalUi *ui, CvCommandType how)
{
    ui->is_quitting = true;
    g_clear_pointer(&ui->popup, cv_dialog_free);
    cv_ui_send(ui, (CvCommand){.type = how});
}

static void on_choice(CvTerminalUi *ui, int choice)
{
    if (choice == CHOICE_DETACH)
        detach(ui);
    else if (choice != CHOICE_STAY)
        end_session(ui, choice == CHOICE_STOP ? CV_COMMAND_ABORT : CV_COMMAND_SUSPEND);
}

static void lay_out_warning(CvPage *page, const void *subject)
{
    const CvViewModel *view_model = subject;
    size_t live = cv_view_model_live_tasks(view_model);
    const char *otherwise =
        cv_view_model_is_live(view_model) ? "The agent is still at work." : "Nothing is at work.";
    g_autofree char *text =
        g_strdup_printf("%zu task%s still at work.", live, live == 1 ? " is" : "s are");

    cv_page_add_text(page, CV_INK_PLAIN, live > 0 ? text : otherwise);
}

/* By default, quitting stops a session that this process started, and detaches from any other. */
static Choice usual_choice(const CvTerminalUi *ui)
{
    return ui->options.is_attached ? CHOICE_DETACH : CHOICE_STOP;
}

static void ask(CvTerminalUi *ui, CvUiEnding ending)
{
    const char *title = ending == CV_UI_QUIT ? "Quit?" : "Start a new session?";
    CvDialog *dialog = cv_dialog_new(title, CV_INK_WARNING, lay_out_warning, &ui->view_model);

    dialog->is_live = true;
    cv_dialog_add_choice(dialog, CHOICE_STOP, 'y', "Stop the work and leave");
    if (ending == CV_UI_QUIT)
        cv_dialog_add_choice(dialog, CHOICE_DETACH, 'd', "Detach, and let the session run on");
    cv_dialog_add_choice(dialog, CHOICE_SUSPEND, 's', "Suspend it, to resume with --session");
    cv_dialog_add_choice(dialog, CHOICE_STAY, 'n', "Stay");
    dialog->selected = usual_choice(ui);
    cv_ui_open_popup(ui, dialog, on_choice);
}

void cv_quit(CvTerminalUi *ui, CvUiEnding ending)
{
    if (ui->is_quitting) {
        ui->outcome.signal_number = SIGINT;
        detach(ui);
        return;
    }
    ui->outcome.ending = ending;
    if (ui->popup && ui->on_choice == on_choice)
        on_choice(ui, usual_choice(ui));
    else if (cv_view_model_is_live(&ui->view_model))
        ask(ui, ending);
    else if (ui->options.is_attached)
        detach(ui);
    else
        end_session(ui, CV_COMMAND_FINISH);
}

void cv_quit_stop_late_turn(void *user)
{
    CvTerminalUi *ui = user;

    if (!ui->has_ended)
        end_session(ui, CV_COMMAND_ABORT);
}

/* A terminal that closes is noticed twice, so a second SIGHUP does not mean "quit now". */
void cv_quit_by_signal(CvTerminalUi *ui, int signal_number)
{
    bool skips_wait = ui->outcome.signal_number != 0 && signal_number != SIGHUP;

    if (ui->has_ended)
        return;
    ui->outcome = (CvUiOutcome){CV_UI_QUIT, .signal_number = signal_number};
    if (ui->options.is_attached || skips_wait)
        detach(ui);
    else
        end_session(ui, signal_number == SIGINT ? CV_COMMAND_ABORT : CV_COMMAND_SUSPEND);
}
