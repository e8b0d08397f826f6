#include "ui/terminal/frame.h"

#include <string.h>

#include "ui/terminal/composer.h"
#include "ui/terminal/panels/agent_panel.h"
#include "ui/terminal/panels/hints.h"
#include "ui/terminal/panels/totals_panel.h"
#include "ui/terminal/panels/transcript_pane.h"

enum {
    MIN_BOX_ROWS = 3,
    MIN_SIDEBAR_COLUMNS = 38,
    MAX_SIDEBAR_COLUMNS = 64,
    MIN_FACTS_COLUMNS = 34,
    MAX_FACTS_COLUMNS = 44,
    POPUP_COLUMNS = 72,
    /* The minimum widths for two panes side by side, and for the Inspector beside the sidebar. */
    TWO_PANE_COLUMNS = 72,
    THREE_PANE_COLUMNS = 150,
};

static bool has_focus(const CvTerminalUi *ui, CvPane pane)
{
    return ui->focus == pane && !ui->popup;
}

static void draw_greeting(const CvViewModel *view_model, CvCanvas *canvas, CvRect inside)
{
    const char *description = cv_json_get_text(view_model->root->agent->facts, "description");
    g_autoptr(CvPage) page = cv_page_new(inside.width);

    cv_page_add_text(page, CV_INK_ACCENT | CV_INK_BOLD, "covey " CV_VERSION);
    cv_page_add_text(page, CV_INK_FAINT, cv_json_get_text(view_model->overview, "directory"));
    cv_page_add_line(page, CV_INK_PLAIN, NULL);
    if (description)
        cv_page_add_text(page, CV_INK_PLAIN, description);
    cv_page_add_text(page, CV_INK_FAINT, "Type a message, or / for commands.");
    cv_canvas_put_page(canvas, inside, page, 0);
}

static void draw_chat(CvTerminalUi *ui, CvCanvas *canvas, CvRect box)
{
    CvTaskCard *root = ui->view_model.root;

    ui->boxes[CV_PANE_CHAT] = box;
    cv_transcript_pane_draw(&ui->chat, root, canvas, box, has_focus(ui, CV_PANE_CHAT));
    if (cv_log_end(&root->log) == 0 && !cv_task_card_is_live(root))
        draw_greeting(&ui->view_model, canvas, cv_rect_inside(box));
}

static void draw_tasks(CvTerminalUi *ui, CvCanvas *canvas, CvRect box)
{
    ui->boxes[CV_PANE_TASKS] = box;
    ui->tasks.is_inspected = ui->inspector.task != NULL;
    if (ui->tasks.is_inspected)
        ui->tasks.selected = ui->inspector.task;
    cv_task_panel_draw(&ui->tasks, &ui->view_model, canvas, box, has_focus(ui, CV_PANE_TASKS));
}

/* On a short screen, only the pane that has the focus is sure to be drawn. */
static void draw_sidebar(CvTerminalUi *ui, CvCanvas *canvas, CvRect area)
{
    if (area.height >= CV_TOTALS_HEIGHT + MIN_BOX_ROWS)
        cv_totals_draw(&ui->view_model, canvas, cv_rect_take_top(&area, CV_TOTALS_HEIGHT));

    int wanted = (int)ui->view_model.agents->len + CV_BOX_ROWS;
    int allowed = ui->view_model.tasks->len > 1 ? area.height / 2 : area.height - MIN_BOX_ROWS;
    int height = CLAMP(allowed, MIN_BOX_ROWS, wanted);

    if (area.height < 2 * MIN_BOX_ROWS)
        height = ui->focus == CV_PANE_AGENTS ? area.height : 0;
    ui->boxes[CV_PANE_AGENTS] = cv_rect_take_top(&area, height);
    cv_agent_panel_draw(&ui->agents, &ui->view_model, canvas, ui->boxes[CV_PANE_AGENTS],
                        has_focus(ui, CV_PANE_AGENTS));
    draw_tasks(ui, canvas, area);
}

static void draw_inspector(CvTerminalUi *ui, CvCanvas *canvas, CvRect area)
{
    CvInspector *inspector = &ui->inspector;
    int facts_width = CLAMP(area.width * 2 / 5, MIN_FACTS_COLUMNS, MAX_FACTS_COLUMNS);

    if (area.width >= TWO_PANE_COLUMNS)
        ui->boxes[CV_PANE_FACTS] = cv_rect_take_right(&area, facts_width);
    else
        ui->boxes[CV_PANE_FACTS] = cv_rect_take_top(&area, area.height / 2);
    ui->boxes[CV_PANE_TRANSCRIPT] = area;
    cv_inspector_draw_facts(inspector, &ui->view_model, canvas, ui->boxes[CV_PANE_FACTS],
                            has_focus(ui, CV_PANE_FACTS));
    cv_transcript_pane_draw(&inspector->transcript, cv_inspector_conversation(inspector), canvas,
                            area, has_focus(ui, CV_PANE_TRANSCRIPT));
}

static void draw_panes(CvTerminalUi *ui, CvCanvas *canvas, CvRect area)
{
    bool is_inspecting = cv_inspector_is_open(&ui->inspector);
    bool is_zoomed = ui->is_zoomed && !is_inspecting;
    bool is_in_sidebar = ui->focus == CV_PANE_TASKS || ui->focus == CV_PANE_AGENTS;
    bool has_sidebar =
        !is_zoomed && area.width >= (is_inspecting ? THREE_PANE_COLUMNS : TWO_PANE_COLUMNS);
    int sidebar_width = CLAMP(area.width * 3 / 8, MIN_SIDEBAR_COLUMNS, MAX_SIDEBAR_COLUMNS);

    if (has_sidebar)
        draw_sidebar(ui, canvas, cv_rect_take_right(&area, sidebar_width));
    if (is_inspecting)
        draw_inspector(ui, canvas, area);
    else if (is_zoomed)
        draw_tasks(ui, canvas, area);
    else if (is_in_sidebar && !has_sidebar)
        draw_sidebar(ui, canvas, area);
    else
        draw_chat(ui, canvas, area);
    if (!has_sidebar && !is_inspecting && (is_zoomed || !is_in_sidebar)) {
        g_autofree char *summary = cv_totals_summary(&ui->view_model);

        cv_canvas_caption(canvas, area, CV_CORNER_TOP_RIGHT, CV_INK_PLAIN, summary);
    }
}

/* The question may take all the room, rather than leave a strip too short for the panes. */
static void draw_question(CvTerminalUi *ui, CvCanvas *canvas, CvRect *area)
{
    int height = cv_dialog_measure(ui->question->dialog, area->width);
    guint waiting = ui->view_model.questions.length - 1;
    g_autofree char *queue = g_strdup_printf("%u more waiting", waiting);
    CvRect box =
        cv_rect_take_bottom(area, height + MIN_BOX_ROWS > area->height ? area->height : height);

    ui->boxes[CV_PANE_QUESTION] = box;
    cv_dialog_draw(ui->question->dialog, canvas, box, has_focus(ui, CV_PANE_QUESTION));
    if (ui->is_question_unvisited || ui->focus == CV_PANE_EDITOR)
        cv_canvas_caption(canvas, box, CV_CORNER_BOTTOM_LEFT, CV_INK_WARNING | CV_INK_BOLD,
                          "Tab to answer");
    else if (waiting > 0)
        cv_canvas_caption(canvas, box, CV_CORNER_BOTTOM_LEFT, CV_INK_WARNING, queue);
}

static void draw_announcement(CvCanvas *canvas, CvRect *area)
{
    CvRect box = cv_rect_take_bottom(area, MIN(CV_BOX_ROWS + 1, area->height));

    cv_canvas_box(canvas, box, CV_INK_WARNING, "A question is coming");
    cv_canvas_put_text(canvas, cv_rect_inside(box), 0, CV_INK_WARNING, "No key answers it yet.");
}

static void draw_popup(CvDialog *popup, CvCanvas *canvas, CvRect area)
{
    int width = MIN(area.width, POPUP_COLUMNS);
    int wanted = cv_dialog_measure(popup, width);
    int height = MIN(area.height, wanted);
    CvRect box = {(area.width - width) / 2, (area.height - height) / 2, width, height};
    bool takes_input = true;

    cv_canvas_fade(canvas);
    cv_dialog_draw(popup, canvas, box, takes_input);
}

void cv_frame_draw(CvTerminalUi *ui, CvCanvas *canvas)
{
    CvRect area = {0, 0, canvas->width, canvas->height};
    CvRect hint_row = cv_rect_take_bottom(&area, 1);
    CvRect whole = area;
    int editor_height = cv_composer_measure(ui, area.width, MAX(area.height / 3, MIN_BOX_ROWS));

    cv_ui_settle_focus(ui);
    memset(ui->boxes, 0, sizeof ui->boxes);
    ui->boxes[CV_PANE_EDITOR] = cv_rect_take_bottom(&area, editor_height);
    if (ui->question && ui->is_question_open)
        draw_question(ui, canvas, &area);
    else if (ui->question)
        draw_announcement(canvas, &area);
    if (area.height > 0)
        draw_panes(ui, canvas, area);
    cv_composer_draw(ui, canvas, ui->boxes[CV_PANE_EDITOR]);
    if (ui->popup)
        draw_popup(ui->popup, canvas, whole);
    cv_hints_draw(ui, canvas, hint_row);
}
