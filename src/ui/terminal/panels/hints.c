#include "ui/terminal/panels/hints.h"

#include <string.h>

#include "ui/terminal/composer.h"

/* Hints are a key and its meaning, with commas between them, the most useful first. */
static const char *editor_hints(const CvTerminalUi *ui)
{
    const CvTaskCard *root = ui->view_model.root;

    if (ui->addressee)
        return "Enter send,Esc cancel,Ctrl+J new line";
    if (cv_composer_is_completing(ui))
        return "Enter run,Tab complete,↑↓ choose,Esc cancel";
    if (ui->is_question_open)
        return "Tab answer the question,Enter send,Ctrl+C quit";
    if (cv_inspector_is_open(&ui->inspector))
        return "Enter send,Tab Inspector,Esc close it,Ctrl+C quit";
    if (cv_task_card_is_live(root) && !cv_task_card_is_asleep(root))
        return "Enter send,Esc interrupt,Tab panels,/ commands,Ctrl+C quit,F1 help,Ctrl+O expand";
    return "Enter send,Tab panels,/ commands,Ctrl+C quit,F1 help,Ctrl+J new line,Ctrl+O expand";
}

static const char *choose_hints(const CvTerminalUi *ui)
{
    if (ui->popup)
        return ui->popup->choices->len > 0 ? "Enter choose,↑↓ move,Esc cancel"
                                           : "Esc close,↑↓ scroll";
    switch (ui->focus) {
    case CV_PANE_EDITOR:
        break;
    case CV_PANE_QUESTION:
        if (!ui->is_question_open)
            return "Tab panels,Ctrl+C quit";
        return ui->question->dialog->field ? "Enter answer,Esc decline,Tab panels"
                                           : "Enter choose,↑↓ move,Esc refuse,Tab panels";
    case CV_PANE_TASKS:
        return "Enter inspect,s stop,S stop all,m message,z zoom,Esc back,n next problem,? help";
    case CV_PANE_AGENTS:
        return "Enter inspect,↑↓ move,S stop all,Tab next,Esc back,? help";
    case CV_PANE_CHAT:
        return "↑↓ scroll,g top,G end,Ctrl+O expand,Esc back,? help";
    case CV_PANE_TRANSCRIPT:
    case CV_PANE_FACTS:
        return "Esc close,←→ others,↑↓ scroll,Tab switch,s stop,m message,Ctrl+O expand";
    }
    return editor_hints(ui);
}

static void add_hints(CvLine *line, const char *text, int width)
{
    g_auto(GStrv) hints = g_strsplit(text, ",", -1);

    for (char **hint = hints; *hint; hint++) {
        size_t key_length = strcspn(*hint, " ");
        g_autoptr(CvLine) part = cv_line_new(CV_INK_FAINT, hint == hints ? "" : " · ");

        cv_line_add_bytes(part, CV_INK_ACCENT, *hint, key_length);
        cv_line_add(part, CV_INK_FAINT, *hint + key_length);
        if (cv_line_width(line) + cv_line_width(part) > width)
            return;
        cv_line_add_line(line, part);
    }
}

void cv_hints_draw(const CvTerminalUi *ui, CvCanvas *canvas, CvRect area)
{
    g_autoptr(CvLine) line = cv_line_new(CV_INK_PLAIN, " ");

    if (ui->is_quitting)
        cv_line_add(line, CV_INK_WARNING, "Ending the session. Ctrl+C leaves at once.");
    else if (ui->toast)
        cv_line_add(line, CV_INK_WARNING, ui->toast);
    else
        add_hints(line, choose_hints(ui), area.width - 1);
    cv_line_cut(line, area.width - 1);
    cv_canvas_put(canvas, area, 0, line);
}
