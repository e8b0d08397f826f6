#include "ui/terminal/answering.h"

#include "ui/terminal/composer.h"

enum {
    ANNOUNCEMENT_MS = 700,
    HOLD_MS = 500, /* longer than the pause between the letters of a word */
};

void cv_answering_update(CvTerminalUi *ui)
{
    const CvOpenQuestion *oldest = g_queue_peek_head(&ui->view_model.questions);

    if (ui->question && oldest && ui->question->number == oldest->number)
        return;
    g_clear_pointer(&ui->question, cv_question_view_free);
    ui->held.count = 0;
    ui->is_question_unvisited = false;
    ui->is_question_open = false;
    if (oldest) {
        ui->question = cv_question_view_new(oldest);
        cv_timer_start(ui->question_timer, ANNOUNCEMENT_MS);
        return;
    }
    cv_timer_stop(ui->question_timer);
    if (ui->focus == CV_PANE_QUESTION)
        ui->focus = ui->focus_before_question;
}

/* A question takes the focus only from an empty editor. Anywhere else the user may be about to
 * press a key, which would be mistaken for the answer. */
static void open_question(CvTerminalUi *ui)
{
    ui->is_question_open = true;
    if (ui->focus == CV_PANE_EDITOR && !ui->addressee && !ui->popup && !*cv_editor_text(ui->editor))
        cv_ui_turn_to_question(ui);
    ui->is_question_unvisited = ui->focus != CV_PANE_QUESTION;
}

static void answer(CvTerminalUi *ui, const json_t *value)
{
    g_autofree char *text = value ? cv_json_dump(value) : NULL;
    int64_t number = ui->question->number;

    cv_ui_send(ui, (CvCommand){CV_COMMAND_ANSWER, text, .question = number});
    cv_view_model_close_question(&ui->view_model, number);
    cv_answering_update(ui);
}

static void decide(CvTerminalUi *ui, int decision)
{
    g_autoptr(json_t) value = ui->question->decide(ui->question, decision);

    ui->held.count = 0;
    cv_timer_stop(ui->question_timer);
    if (value)
        answer(ui, value);
}

void cv_answering_on_timer(void *user)
{
    CvTerminalUi *ui = user;

    if (ui->held.count > 0)
        decide(ui, ui->held.decision);
    else
        open_question(ui);
    cv_screen_invalidate(ui->screen, 0);
}

static bool is_text(const CvInputEvent *input)
{
    return cv_input_event_is_character(input) || input->code == CV_INPUT_EVENT_PASTE;
}

static void pass_to_editor(CvTerminalUi *ui, const CvInputEvent *input)
{
    ui->focus = CV_PANE_EDITOR;
    cv_composer_apply(ui, input);
}

bool cv_answering_intercept(CvTerminalUi *ui, const CvInputEvent *input)
{
    size_t count = ui->held.count;

    if (count == 0)
        return false;
    if (input->code == CV_INPUT_EVENT_ENTER) {
        decide(ui, ui->held.decision);
        return true;
    }
    /* A user who sees no effect yet may press the key again. */
    if (input->code == ui->held.code) {
        ui->held.count++;
        return true;
    }
    ui->held.count = 0;
    ui->question->dialog->selected = 0;
    cv_timer_stop(ui->question_timer);
    for (size_t i = 0; is_text(input) && i < count; i++)
        pass_to_editor(ui, &(CvInputEvent){.code = ui->held.code});
    return false;
}

void cv_answering_apply(CvTerminalUi *ui, const CvInputEvent *input)
{
    int decision =
        ui->is_question_open ? cv_dialog_apply(ui->question->dialog, input) : CV_DIALOG_IGNORED;

    if (decision == CV_DIALOG_DISMISSED) {
        answer(ui, NULL);
    } else if (decision == CV_DIALOG_IGNORED && is_text(input)) {
        pass_to_editor(ui, input);
    } else if (decision >= 0 && is_text(input) && ui->question->field == 0) {
        ui->held = (CvHeldKey){input->code, 1, decision};
        cv_timer_start(ui->question_timer, HOLD_MS);
    } else if (decision >= 0 || decision == CV_DIALOG_SUBMITTED) {
        decide(ui, decision);
    }
}
