#include "ui/terminal/state.h"

void cv_ui_send(CvTerminalUi *ui, CvCommand command)
{
    ui->options.send(command, ui->options.user);
}

void cv_ui_toast(CvTerminalUi *ui, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_free(ui->toast);
    ui->toast = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

bool cv_ui_can_focus(const CvTerminalUi *ui, CvPane pane)
{
    bool is_inspecting = cv_inspector_is_open(&ui->inspector);

    switch (pane) {
    case CV_PANE_EDITOR:
        break;
    case CV_PANE_QUESTION:
        return ui->question && (ui->is_question_open || ui->focus == pane);
    case CV_PANE_TASKS:
        return !is_inspecting && (ui->view_model.tasks->len > 1 || ui->is_zoomed);
    case CV_PANE_AGENTS:
    case CV_PANE_CHAT:
        return !is_inspecting && !ui->is_zoomed;
    case CV_PANE_TRANSCRIPT:
    case CV_PANE_FACTS:
        return is_inspecting;
    }
    return true;
}

void cv_ui_settle_focus(CvTerminalUi *ui)
{
    if (!cv_ui_can_focus(ui, ui->focus))
        ui->focus = CV_PANE_EDITOR;
}

void cv_ui_open_popup(CvTerminalUi *ui, CvDialog *dialog, CvChoiceFn on_choice)
{
    g_clear_pointer(&ui->popup, cv_dialog_free);
    ui->popup = dialog;
    ui->on_choice = on_choice;
}

void cv_ui_inspect(CvTerminalUi *ui, CvAgentCard *agent, CvTaskCard *task)
{
    cv_inspector_show(&ui->inspector, agent, task);
    ui->focus = CV_PANE_TRANSCRIPT;
    cv_timer_start(ui->next_overview, 0);
}

CvEditor *cv_ui_editor(const CvTerminalUi *ui)
{
    return ui->addressee ? ui->task_editor : ui->editor;
}

void cv_ui_turn_to_question(CvTerminalUi *ui)
{
    if (ui->focus != CV_PANE_QUESTION)
        ui->focus_before_question = ui->focus;
    ui->focus = CV_PANE_QUESTION;
    ui->is_question_unvisited = false;
}
