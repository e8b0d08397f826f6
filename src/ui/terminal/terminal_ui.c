#include "ui/terminal/terminal_ui.h"

#include <string.h>

#include "base/text.h"
#include "ui/print/task_list.h"
#include "ui/terminal/answering.h"
#include "ui/terminal/frame.h"
#include "ui/terminal/input.h"
#include "ui/terminal/model/log_builder.h"
#include "ui/terminal/panels/figures.h"
#include "ui/terminal/quit.h"

enum {
    STREAMING_INTERVAL_MS = 40,
    OVERVIEW_INTERVAL_MS = 500,
};

static void show_warnings(CvTerminalUi *ui)
{
    g_autofree char *warnings = g_steal_pointer(&ui->warnings);

    if (!cv_text_is_blank(warnings))
        cv_log_add(&ui->view_model.root->log, CV_ENTRY_NOTE, CV_INK_WARNING, g_strchomp(warnings));
}

/* Events only change the view model, whose size is bounded, so a slow terminal holds nothing up. */
static void on_event(CvListener *listener, CvEvent *event)
{
    CvTerminalUi *ui = (CvTerminalUi *)listener;
    CvTaskCard *task = cv_view_model_apply(&ui->view_model, event);
    bool is_in_view = &task->log == ui->chat.log || task == ui->inspector.task;

    cv_log_builder_apply(&ui->view_model, task, event);
    if (ui->warnings && !event->is_history)
        show_warnings(ui);
    if (event->type == CV_EVENT_QUESTION || event->type == CV_EVENT_QUESTION_CLOSED)
        cv_answering_update(ui);
    else if (event->type == CV_EVENT_TURN_STARTED && ui->is_quitting && !event->is_history)
        cv_soon_schedule(&ui->late_turn);
    else if (event->type == CV_EVENT_SESSION_FINISHED)
        cv_quit_now(ui);
    cv_screen_invalidate(ui->screen, is_in_view ? STREAMING_INTERVAL_MS : CV_SPINNER_INTERVAL_MS);
}

/* Keys that come before the first event can only be the start of a message. */
static void on_input(const CvInputEvent *input, void *user)
{
    CvTerminalUi *ui = user;

    if (ui->view_model.root)
        cv_input_apply(ui, input);
    else if (input->code == CV_CONTROL('c'))
        cv_quit(ui, CV_UI_QUIT);
    else
        cv_editor_apply(ui->editor, input);
}

static void draw(CvCanvas *canvas, void *user)
{
    CvTerminalUi *ui = user;

    if (!ui->view_model.root)
        return;
    cv_frame_draw(ui, canvas);
    if (cv_view_model_is_live(&ui->view_model))
        cv_screen_invalidate(ui->screen, CV_SPINNER_INTERVAL_MS);
}

static void on_stop_signal(int number, void *user)
{
    CvTerminalUi *ui = user;

    cv_quit_by_signal(ui, number);
    cv_screen_invalidate(ui->screen, 0);
}

static void ask_for_overview(void *user)
{
    CvTerminalUi *ui = user;

    if (!cv_inspector_is_open(&ui->inspector) || ui->is_quitting)
        return;
    cv_ui_send(ui, (CvCommand){.type = CV_COMMAND_DESCRIBE});
    cv_timer_start(ui->next_overview, OVERVIEW_INTERVAL_MS);
}

CvTerminalUi *cv_terminal_ui_new(uv_loop_t *loop, const CvTerminalUiOptions *options,
                                 GError **error)
{
    CvTerminalUi *ui = g_new(CvTerminalUi, 1);
    CvScreen *screen =
        cv_screen_open(loop, (CvScreenHandler){on_input, draw, on_stop_signal}, ui, error);

    if (!screen) {
        g_free(ui);
        return NULL;
    }
    *ui = (CvTerminalUi){.listener = {on_event, cv_listener_is_never_full},
                         .options = *options,
                         .screen = screen,
                         .warnings = g_strdup(options->warnings),
                         .next_overview = cv_timer_new(loop, ask_for_overview, ui),
                         .question_timer = cv_timer_new(loop, cv_answering_on_timer, ui),
                         .editor = cv_editor_new(),
                         .task_editor = cv_editor_new()};
    cv_soon_init(&ui->late_turn, loop, cv_quit_stop_late_turn, ui);
    cv_view_model_init(&ui->view_model);
    cv_log_view_init(&ui->chat);
    cv_log_view_init(&ui->inspector.transcript);
    return ui;
}

CvListener *cv_terminal_ui_listener(CvTerminalUi *ui)
{
    return &ui->listener;
}

char *cv_terminal_ui_summary(const CvTerminalUi *ui, CvSiftFn sift)
{
    const CvTaskCard *root = ui->view_model.root;

    if (!root || (root->row->status == CV_STATUS_QUEUED && !root->receipt->error))
        return NULL;

    const GError *error = root->receipt->error;
    g_autofree char *unmerged = cv_unmerged_list_format(&ui->view_model.table, sift);
    GString *summary = g_string_new(error ? "covey: error: " : NULL);

    if (error) {
        cv_text_append_printable(summary, error->message, strlen(error->message));
        g_string_append_c(summary, '\n');
    }
    cv_task_list_append_totals(summary, &ui->view_model.table);
    g_string_append_printf(summary, "\n%s", unmerged);
    return g_string_free(summary, FALSE);
}

void cv_terminal_ui_free(CvTerminalUi *ui)
{
    cv_screen_close(ui->screen);
    cv_soon_cancel(&ui->late_turn);
    cv_timer_free(ui->next_overview);
    cv_timer_free(ui->question_timer);
    g_clear_pointer(&ui->popup, cv_dialog_free);
    g_clear_pointer(&ui->question, cv_question_view_free);
    cv_editor_free(ui->editor);
    cv_editor_free(ui->task_editor);
    cv_log_view_clear(&ui->chat);
    cv_log_view_clear(&ui->inspector.transcript);
    cv_view_model_clear(&ui->view_model);
    g_free(ui->warnings);
    g_free(ui->toast);
    g_free(ui);
}
