#include "ui/terminal/input.h"

#include "ui/terminal/answering.h"
#include "ui/terminal/composer.h"
#include "ui/terminal/panels/transcript_pane.h"
#include "ui/terminal/quit.h"
#include "ui/terminal/slash.h"

/* The choices when asked whether to stop everything. */
enum {
    CHOICE_STOP,
    CHOICE_GO_ON,
};

static void move_focus(CvTerminalUi *ui, int step)
{
    CvPane next = ui->focus;

    do {
        next = (CvPane)(((int)next + CV_PANE_COUNT + step) % CV_PANE_COUNT);
    } while (!cv_ui_can_focus(ui, next));
    if (next == CV_PANE_QUESTION || (ui->is_question_unvisited && step > 0))
        cv_ui_turn_to_question(ui);
    else
        ui->focus = next;
}

static void stop_task(CvTerminalUi *ui, const CvTaskCard *task)
{
    if (!task || !task->parent)
        cv_ui_toast(ui, "That is no task. S stops everything.");
    else if (!cv_task_card_is_live(task))
        cv_ui_toast(ui, "#%zu has ended already.", task->row->number);
    else
        cv_ui_send(ui, (CvCommand){.type = CV_COMMAND_STOP, .task_id = task->id});
}

static void lay_out_stopping(CvPage *page, const void *subject G_GNUC_UNUSED)
{
    cv_page_add_text(page, CV_INK_PLAIN,
                     "This stops the agent and every task. Their output is kept.");
}

static void on_stopping_chosen(CvTerminalUi *ui, int choice)
{
    if (choice == CHOICE_STOP)
        cv_ui_send(ui, (CvCommand){.type = CV_COMMAND_STOP});
}

static void ask_to_stop_all(CvTerminalUi *ui)
{
    if (!cv_view_model_is_live(&ui->view_model)) {
        cv_ui_toast(ui, "Nothing is at work.");
        return;
    }

    CvDialog *dialog = cv_dialog_new("Stop everything?", CV_INK_WARNING, lay_out_stopping, NULL);

    cv_dialog_add_choice(dialog, CHOICE_STOP, 'y', "Stop everything");
    cv_dialog_add_choice(dialog, CHOICE_GO_ON, 'n', "Let it go on");
    cv_ui_open_popup(ui, dialog, on_stopping_chosen);
}

static void go_back(CvTerminalUi *ui)
{
    CvInspector *inspector = &ui->inspector;

    if (cv_inspector_is_open(inspector)) {
        ui->focus = inspector->task ? CV_PANE_TASKS : CV_PANE_AGENTS;
        cv_inspector_show(inspector, NULL, NULL);
    } else {
        ui->is_zoomed = false;
        ui->focus = CV_PANE_EDITOR;
    }
}

/* Handles the keys that all panels share. `task` is the current task, or NULL. */
static void apply_shared_key(CvTerminalUi *ui, const CvInputEvent *input, CvTaskCard *task)
{
    if (input->code == CV_INPUT_EVENT_ESCAPE || input->code == 'q') {
        go_back(ui);
    } else if (input->code == 's') {
        stop_task(ui, task);
    } else if (input->code == 'S') {
        ask_to_stop_all(ui);
    } else if (input->code == 'm' && task) {
        cv_composer_address(ui, task);
    } else if (input->code == '?') {
        cv_slash_show_help(ui);
    } else if (input->code == '/' || input->code == CV_INPUT_EVENT_PASTE) {
        ui->focus = CV_PANE_EDITOR;
        cv_composer_apply(ui, input);
    }
}

static bool opens_inspector(const CvInputEvent *input, bool has_moved)
{
    return input->code == CV_INPUT_EVENT_ENTER ||
           (input->code == CV_INPUT_EVENT_CLICK && has_moved);
}

static void apply_to_tasks(CvTerminalUi *ui, const CvInputEvent *input)
{
    bool has_moved = cv_task_panel_apply(&ui->tasks, &ui->view_model, input);

    if (opens_inspector(input, has_moved) && ui->tasks.selected)
        cv_ui_inspect(ui, NULL, ui->tasks.selected);
    else if (input->code == 'z')
        ui->is_zoomed = !ui->is_zoomed;
    else if (input->code == 'n' || input->code == 'N')
        cv_task_panel_jump(&ui->tasks, &ui->view_model, input->code == 'n' ? 1 : -1);
    else
        apply_shared_key(ui, input, ui->tasks.selected);
}

static void apply_to_agents(CvTerminalUi *ui, const CvInputEvent *input)
{
    ui->agents.count = (int)ui->view_model.agents->len;
    if (opens_inspector(input, cv_list_apply(&ui->agents, input)))
        cv_ui_inspect(ui, ui->view_model.agents->pdata[ui->agents.selected], NULL);
    else
        apply_shared_key(ui, input, NULL);
}

static void apply_to_inspector(CvTerminalUi *ui, CvPane pane, const CvInputEvent *input)
{
    CvInspector *inspector = &ui->inspector;

    if (input->code == CV_INPUT_EVENT_LEFT || input->code == CV_INPUT_EVENT_RIGHT)
        cv_inspector_step(inspector, &ui->view_model, input->code == CV_INPUT_EVENT_LEFT ? -1 : 1);
    else if (pane == CV_PANE_FACTS)
        cv_inspector_scroll_facts(inspector, input);
    else
        cv_transcript_pane_apply(&inspector->transcript, input);
    if (inspector->task)
        ui->tasks.selected = inspector->task;
    apply_shared_key(ui, input, cv_inspector_conversation(inspector));
}

static void apply_to_editor(CvTerminalUi *ui, const CvInputEvent *input)
{
    bool is_paging =
        input->code == CV_INPUT_EVENT_PAGE_UP || input->code == CV_INPUT_EVENT_PAGE_DOWN;

    if (is_paging && cv_inspector_is_open(&ui->inspector))
        cv_transcript_pane_apply(&ui->inspector.transcript, input);
    else if (is_paging)
        cv_transcript_pane_apply(&ui->chat, input);
    else if (input->code == CV_CONTROL('d') && !*cv_editor_text(cv_ui_editor(ui)))
        cv_quit(ui, CV_UI_QUIT);
    else if (!cv_input_event_is_mouse(input))
        cv_composer_apply(ui, input);
}

static void apply_to_pane(CvTerminalUi *ui, CvPane pane, const CvInputEvent *input)
{
    switch (pane) {
    case CV_PANE_EDITOR:
        apply_to_editor(ui, input);
        break;
    case CV_PANE_QUESTION:
        cv_answering_apply(ui, input);
        break;
    case CV_PANE_TASKS:
        apply_to_tasks(ui, input);
        break;
    case CV_PANE_AGENTS:
        apply_to_agents(ui, input);
        break;
    case CV_PANE_CHAT:
        cv_transcript_pane_apply(&ui->chat, input);
        apply_shared_key(ui, input, ui->view_model.root);
        break;
    case CV_PANE_TRANSCRIPT:
    case CV_PANE_FACTS:
        apply_to_inspector(ui, pane, input);
        break;
    }
}

/* A click in the chat leaves the focus in the editor, where the user is likely to type next. */
static void apply_mouse(CvTerminalUi *ui, const CvInputEvent *input)
{
    for (CvPane pane = 0; pane <= CV_PANE_FACTS; pane++) {
        bool is_list = pane == CV_PANE_TASKS || pane == CV_PANE_AGENTS;
        bool can_focus = cv_ui_can_focus(ui, pane);

        if (!cv_rect_contains(ui->boxes[pane], input->x, input->y) || !(can_focus || is_list))
            continue;
        if (input->code == CV_INPUT_EVENT_CLICK && pane == CV_PANE_QUESTION)
            cv_ui_turn_to_question(ui);
        else if (input->code == CV_INPUT_EVENT_CLICK && can_focus)
            ui->focus = pane == CV_PANE_CHAT ? CV_PANE_EDITOR : pane;
        apply_to_pane(ui, pane, input);
        return;
    }
}

static void apply_to_popup(CvTerminalUi *ui, const CvInputEvent *input)
{
    int decision = cv_dialog_apply(ui->popup, input);

    if (decision >= 0 || decision == CV_DIALOG_DISMISSED)
        g_clear_pointer(&ui->popup, cv_dialog_free);
    if (decision >= 0)
        ui->on_choice(ui, decision);
}

/* The text goes into the history, so that pressing the key by mistake loses nothing. */
static void clear_or_quit(CvTerminalUi *ui)
{
    CvEditor *editor = cv_ui_editor(ui);

    if (ui->focus == CV_PANE_EDITOR && *cv_editor_text(editor) && !ui->popup && !ui->is_quitting)
        cv_editor_commit(editor);
    else
        cv_quit(ui, CV_UI_QUIT);
}

static void toggle_calls(CvTerminalUi *ui)
{
    ui->chat.is_expanded = !ui->chat.is_expanded;
    ui->inspector.transcript.is_expanded = ui->chat.is_expanded;
}

static void apply_to_screen(CvTerminalUi *ui, const CvInputEvent *input)
{
    gunichar code = input->code;

    if (code == CV_CONTROL('o'))
        toggle_calls(ui);
    else if (code == CV_INPUT_EVENT_F1)
        cv_slash_show_help(ui);
    else if (code == CV_INPUT_EVENT_PASTE_TOO_LONG)
        cv_ui_toast(ui, "A paste may have %d MiB at most.", CV_MAX_PASTE_MIB);
    else if (code == CV_INPUT_EVENT_BACK_TAB ||
             (code == CV_INPUT_EVENT_TAB && !cv_composer_is_completing(ui)))
        move_focus(ui, code == CV_INPUT_EVENT_TAB ? 1 : -1);
    else if (cv_input_event_is_mouse(input))
        apply_mouse(ui, input);
    else
        apply_to_pane(ui, ui->focus, input);
}

void cv_input_apply(CvTerminalUi *ui, const CvInputEvent *input)
{
    g_clear_pointer(&ui->toast, g_free);
    cv_ui_settle_focus(ui);
    if (cv_answering_intercept(ui, input))
        return;
    if (input->code == CV_CONTROL('c'))
        clear_or_quit(ui);
    else if (input->code == CV_CONTROL('z'))
        cv_screen_suspend(ui->screen);
    else if (input->code == CV_CONTROL('l'))
        cv_screen_repaint(ui->screen);
    else if (ui->popup)
        apply_to_popup(ui, input);
    else if (!ui->is_quitting)
        apply_to_screen(ui, input);
}
