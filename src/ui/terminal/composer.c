#include "ui/terminal/composer.h"

#include "base/text.h"
#include "ui/terminal/panels/figures.h"
#include "ui/terminal/slash.h"

enum {
    PROMPT_COLUMNS = 2,
    MAX_COMPLETION_ROWS = 10,
    MIN_COMPLETION_COLUMNS = 66,
    NAME_COLUMNS = 16,
};

static GArray *find_completions(const CvTerminalUi *ui)
{
    bool is_wanted =
        ui->focus == CV_PANE_EDITOR && !ui->addressee && !cv_editor_is_recalling(ui->editor);

    return cv_slash_complete(ui, is_wanted ? cv_editor_text(ui->editor) : "");
}

bool cv_composer_is_completing(const CvTerminalUi *ui)
{
    g_autoptr(GArray) completions = find_completions(ui);

    return completions->len > 0;
}

int cv_composer_measure(CvTerminalUi *ui, int width, int max_height)
{
    int text_width = cv_rect_inside_width(width) - PROMPT_COLUMNS;
    int rows = cv_editor_measure(cv_ui_editor(ui), MAX(text_width, 0));

    return MIN(rows + CV_BOX_ROWS, max_height);
}

static void draw_completions(CvTerminalUi *ui, CvCanvas *canvas, CvRect below)
{
    g_autoptr(GArray) completions = find_completions(ui);
    CvList *list = &ui->completions;
    int height = MIN(MIN((int)completions->len, MAX_COMPLETION_ROWS) + CV_BOX_ROWS, below.y);
    int chat_width = ui->boxes[CV_PANE_CHAT].width;
    CvRect box = {below.x, below.y - height,
                  chat_width >= MIN_COMPLETION_COLUMNS ? chat_width : below.width, height};
    CvRect inside = cv_rect_inside(box);
    int shown = cv_list_place(list, inside, (int)completions->len, 1);

    if (shown == 0)
        return;
    cv_canvas_box(canvas, box, CV_INK_ACCENT, "Commands");
    cv_canvas_scrollbar(canvas, box, CV_INK_ACCENT, list->top, shown, list->count);
    for (int index = list->top; index < list->top + shown; index++) {
        const CvSlashCommand *command = &g_array_index(completions, CvSlashCommand, index);
        g_autoptr(CvLine) line = cv_line_new(CV_INK_BOLD, "/");

        cv_line_add_format(line, CV_INK_BOLD, "%s ", command->name);
        cv_line_fill(line, CV_INK_PLAIN, " ", NAME_COLUMNS);
        cv_line_add(line, CV_INK_FAINT, command->description);
        cv_line_fit(line, inside.width);
        if (index == list->selected)
            cv_line_highlight(line);
        cv_canvas_put(canvas, inside, index - list->top, line);
    }
}

static char *make_title(const CvTaskCard *addressee)
{
    g_autofree char *name = addressee ? cv_figure_task_name(addressee) : NULL;

    return name ? g_strdup_printf("Message to %s: %s", name, addressee->row->title) : g_strdup("");
}

void cv_composer_draw(CvTerminalUi *ui, CvCanvas *canvas, CvRect box)
{
    bool has_focus = ui->focus == CV_PANE_EDITOR && !ui->popup && !ui->is_quitting;
    CvInk ink = has_focus ? CV_INK_ACCENT : CV_INK_FAINT;
    CvRect inside = cv_rect_inside(box);
    CvRect area = cv_rect_take_right(&inside, inside.width - PROMPT_COLUMNS);
    g_autofree char *title = make_title(ui->addressee);
    int rows = cv_editor_measure(cv_ui_editor(ui), area.width);

    cv_canvas_box(canvas, box, ink, title);
    cv_canvas_put_text(canvas, inside, 0, ink | CV_INK_BOLD, ">");
    cv_editor_draw(cv_ui_editor(ui), canvas, area, has_focus);
    if (rows > area.height) {
        g_autofree char *size = g_strdup_printf("%d lines", rows);

        cv_canvas_caption(canvas, box, CV_CORNER_BOTTOM_RIGHT, CV_INK_FAINT, size);
    }
    draw_completions(ui, canvas, box);
}

void cv_composer_address(CvTerminalUi *ui, CvTaskCard *task)
{
    ui->focus_before_message = ui->focus;
    ui->focus = CV_PANE_EDITOR;
    ui->addressee = task->parent ? task : NULL;
}

static void stop_addressing(CvTerminalUi *ui)
{
    ui->addressee = NULL;
    ui->focus = ui->focus_before_message;
}

static void submit(CvTerminalUi *ui)
{
    CvEditor *editor = cv_ui_editor(ui);
    const char *text = cv_editor_text(editor);

    if (cv_text_is_blank(text))
        return;
    if (ui->addressee) {
        cv_ui_send(ui, (CvCommand){CV_COMMAND_INPUT, text, .task_id = ui->addressee->id});
        cv_ui_toast(ui, "Sent to #%zu.", ui->addressee->row->number);
        stop_addressing(ui);
    } else if (cv_slash_submit(ui, text)) {
        ui->chat.is_scrolled = false;
    } else {
        return;
    }
    cv_editor_commit(editor);
}

/* Returns whether the list of completions consumed the input. */
static bool complete(CvTerminalUi *ui, const CvInputEvent *input)
{
    g_autoptr(GArray) completions = find_completions(ui);
    CvList *list = &ui->completions;
    int count = (int)completions->len;
    gunichar code = input->code;

    if (count > 0 && (code == CV_INPUT_EVENT_UP || code == CV_INPUT_EVENT_DOWN)) {
        list->selected = (list->selected + (code == CV_INPUT_EVENT_UP ? count - 1 : 1)) % count;
        return true;
    }
    if (count > 0 && (code == CV_INPUT_EVENT_TAB || code == CV_INPUT_EVENT_ENTER)) {
        const char *name = g_array_index(completions, CvSlashCommand, list->selected % count).name;
        g_autofree char *text = g_strconcat("/", name, code == CV_INPUT_EVENT_TAB ? " " : "", NULL);

        cv_editor_set_text(ui->editor, text);
    } else if (count > 0 && code == CV_INPUT_EVENT_ESCAPE) {
        cv_editor_set_text(ui->editor, "");
    }
    list->selected = 0;
    return count > 0 && (code == CV_INPUT_EVENT_TAB || code == CV_INPUT_EVENT_ESCAPE);
}

static void interrupt(CvTerminalUi *ui)
{
    const CvTaskCard *root = ui->view_model.root;

    if (root->live_children > 0)
        cv_ui_toast(ui, "Results wait for your next message. To stop the tasks: Tab, then S.");
    cv_ui_send(ui, (CvCommand){.type = CV_COMMAND_INTERRUPT});
}

static void escape(CvTerminalUi *ui)
{
    if (ui->addressee)
        stop_addressing(ui);
    else if (cv_inspector_is_open(&ui->inspector))
        cv_inspector_show(&ui->inspector, NULL, NULL);
    else
        interrupt(ui);
}

void cv_composer_apply(CvTerminalUi *ui, const CvInputEvent *input)
{
    if (complete(ui, input))
        return;
    if (input->code == CV_INPUT_EVENT_ENTER)
        submit(ui);
    else if (input->code == CV_INPUT_EVENT_ESCAPE)
        escape(ui);
    else
        cv_editor_apply(cv_ui_editor(ui), input);
}
