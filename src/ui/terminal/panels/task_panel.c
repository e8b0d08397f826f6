#include "ui/terminal/panels/task_panel.h"

#include <string.h>

#include "ui/terminal/panels/figures.h"

enum {
    TIME_COLUMNS = 6,
    SHARE_COLUMNS = 5,
    COST_COLUMNS = 8,
    TOKEN_COLUMNS = 8,
    AGENT_COLUMNS = 12,
    BRIEF_ACTIVITY_COLUMNS = 9,
    MAX_INDENT_LEVELS = 4,
    /* The minimum widths to show all figures on one line, and to add the agent and its tokens. */
    ONE_LINE_COLUMNS = 52,
    TABLE_COLUMNS = 72,
};

static bool is_last_child(const CvTaskCard *task)
{
    const GPtrArray *siblings = task->parent->children;

    return siblings->pdata[siblings->len - 1] == task;
}

/* Adds the tree lines that pass this row towards later siblings of `task` and its ancestors. */
static void add_trunks(CvLine *line, const CvTaskCard *task, int levels)
{
    if (!task->parent || !task->parent->parent || levels == 0)
        return;
    add_trunks(line, task->parent, levels - 1);
    cv_line_add(line, CV_INK_FAINT, is_last_child(task) ? "  " : "│ ");
}

static CvLine *name_task(const CvTaskCard *task, int columns)
{
    CvLine *line = cv_line_new(CV_INK_PLAIN, NULL);
    g_autoptr(CvLine) mark = cv_line_new(CV_INK_PLAIN, NULL);

    add_trunks(line, task->parent, MAX_INDENT_LEVELS - 1);
    if (task->parent->parent)
        cv_line_add(line, CV_INK_FAINT, is_last_child(task) ? "└ " : "├ ");
    cv_figure_add_status(line, task);
    cv_line_add_format(line, CV_INK_FAINT, " %zu ", task->row->number);
    cv_line_add(line, CV_INK_PLAIN, task->row->title);
    if (task->row->worker) {
        cv_line_add_format(mark, CV_INK_FAINT, " @%s", task->row->worker);
        cv_line_cut(mark, columns / 3);
    }
    if (task->row->denials > 0)
        cv_line_add_format(mark, CV_INK_WARNING | CV_INK_BOLD, " !%zu", task->row->denials);
    cv_line_cut(line, columns - cv_line_width(mark));
    cv_line_add_line(line, mark);
    cv_line_fit(line, columns);
    return line;
}

static void add_activity(CvLine *line, const CvTaskCard *task, int columns)
{
    cv_line_add(line, CV_INK_PLAIN, " ");
    cv_line_add_left(line, cv_figure_activity_ink(task), cv_figure_activity(task), columns - 1);
}

static void add_time(CvLine *line, const CvTaskCard *task, int columns)
{
    g_autofree char *time = cv_figure_time(cv_row_runtime_ms(task->row));

    cv_line_add_right(line, CV_INK_FAINT, task->row->status == CV_STATUS_QUEUED ? "" : time,
                      columns);
}

static void add_share(CvLine *line, const CvTaskCard *task)
{
    g_autofree char *share = cv_figure_share(task->row->context);

    cv_line_add_right(line, cv_figure_share_ink(task->row->context), share, SHARE_COLUMNS);
}

static void add_figures(CvLine *line, const CvTaskCard *task)
{
    g_autofree char *cost = cv_figure_cost(&task->row->usage);

    add_time(line, task, TIME_COLUMNS);
    add_share(line, task);
    cv_line_add_right(line, CV_INK_FAINT, cost, COST_COLUMNS);
}

/* Returns the width that the title and the activity share. */
static int flexible_columns(int width)
{
    return width - TIME_COLUMNS - SHARE_COLUMNS - COST_COLUMNS -
           (width >= TABLE_COLUMNS ? AGENT_COLUMNS + TOKEN_COLUMNS : 0);
}

static void draw_headings(CvCanvas *canvas, CvRect area)
{
    int room = flexible_columns(area.width);
    g_autoptr(CvLine) line = cv_line_new(CV_INK_PLAIN, NULL);

    cv_line_add_left(line, CV_INK_BOLD, "  Task", room - room / 3);
    cv_line_add_left(line, CV_INK_BOLD, " Agent", AGENT_COLUMNS);
    cv_line_add_left(line, CV_INK_BOLD, " Doing", room / 3);
    cv_line_add_right(line, CV_INK_BOLD, "Tokens", TOKEN_COLUMNS);
    cv_line_add_right(line, CV_INK_BOLD, "Time", TIME_COLUMNS);
    cv_line_add_right(line, CV_INK_BOLD, "Ctx", SHARE_COLUMNS);
    cv_line_add_right(line, CV_INK_BOLD, "Cost", COST_COLUMNS);
    cv_canvas_put(canvas, area, 0, line);
}

static CvLine *full_row(const CvTaskCard *task, int width)
{
    bool is_table = width >= TABLE_COLUMNS;
    int room = flexible_columns(width);
    CvLine *line = name_task(task, room - room / 3);
    g_autofree char *tokens =
        cv_figure_tokens(cv_usage_tokens(&task->row->usage), &task->row->usage);

    if (is_table) {
        cv_line_add(line, CV_INK_PLAIN, " ");
        cv_line_add_left(line, CV_INK_ACCENT, task->row->agent, AGENT_COLUMNS - 1);
    }
    add_activity(line, task, room / 3);
    if (is_table)
        cv_line_add_right(line, CV_INK_FAINT, tokens, TOKEN_COLUMNS);
    add_figures(line, task);
    return line;
}

/* Time and context matter most for a live task, and cost for a task that has ended. */
static CvLine *brief_row(const CvTaskCard *task, int width)
{
    int figure_columns = TIME_COLUMNS - 1 + SHARE_COLUMNS;
    g_autofree char *cost = cv_figure_cost(&task->row->usage);
    CvLine *line = name_task(task, width - figure_columns - BRIEF_ACTIVITY_COLUMNS);
    const char *activity = cv_figure_activity(task);
    g_autofree char *first_word = g_strdup_printf(" %.*s", (int)strcspn(activity, " :"), activity);

    cv_line_add_left(line, cv_figure_activity_ink(task), first_word, BRIEF_ACTIVITY_COLUMNS);
    if (cv_task_card_is_live(task)) {
        add_time(line, task, TIME_COLUMNS - 1);
        add_share(line, task);
    } else {
        cv_line_add_right(line, CV_INK_FAINT, cost, figure_columns);
    }
    return line;
}

static CvLine *second_line(const CvTaskCard *task, int width)
{
    CvLine *line = cv_line_new(CV_INK_PLAIN, NULL);

    add_trunks(line, task, MAX_INDENT_LEVELS);
    cv_line_add(line, CV_INK_FAINT, task->children->len > 0 ? "│" : " ");
    add_activity(line, task,
                 width - cv_line_width(line) - TIME_COLUMNS - SHARE_COLUMNS - COST_COLUMNS);
    add_figures(line, task);
    return line;
}

static CvLine *row_line(const CvList *list, const CvTaskCard *task, int index)
{
    int width = list->area.width;

    if (list->item_height > 1)
        return index == 0 ? name_task(task, width) : second_line(task, width);
    return width >= ONE_LINE_COLUMNS ? full_row(task, width) : brief_row(task, width);
}

static void append_count(GString *text, size_t count, const char *word)
{
    if (count > 0)
        g_string_append_printf(text, "%s%zu %s", text->len > 0 ? " · " : "", count, word);
}

static void draw_frame(const CvViewModel *view_model, CvCanvas *canvas, CvRect box, CvInk ink)
{
    const size_t *counts = view_model->table.counts;
    g_autofree char *title = g_strdup_printf(
        "Background: %zu running", counts[CV_STATUS_RUNNING] + counts[CV_STATUS_STOPPING]);
    g_autoptr(GString) others = g_string_new(NULL);

    append_count(others, counts[CV_STATUS_FAILED], "failed");
    append_count(others, counts[CV_STATUS_QUEUED], "queued");
    append_count(others, counts[CV_STATUS_COMPLETED], "done");
    append_count(others, counts[CV_STATUS_STOPPED], "stopped");
    cv_canvas_box(canvas, box, ink, title);
    cv_canvas_caption(canvas, box, CV_CORNER_BOTTOM_RIGHT, CV_INK_FAINT, others->str);
}

static void follow_live_tasks(CvTaskPanel *panel, const GPtrArray *tree)
{
    for (guint i = 0; i < tree->len; i++) {
        if (cv_task_card_is_live(tree->pdata[i])) {
            panel->selected = tree->pdata[i];
            panel->list.top = (int)i;
            return;
        }
    }
}

void cv_task_panel_draw(CvTaskPanel *panel, CvViewModel *view_model, CvCanvas *canvas, CvRect box,
                        bool has_focus)
{
    const GPtrArray *tree = cv_view_model_tree(view_model);
    CvList *list = &panel->list;
    CvRect inside = cv_rect_inside(box);
    CvInk ink = has_focus ? CV_INK_ACCENT : CV_INK_FAINT;
    bool shows_selection = has_focus || panel->is_inspected;
    bool takes_two_lines = inside.width < TABLE_COLUMNS && (int)tree->len * 2 <= inside.height;

    draw_frame(view_model, canvas, box, ink);
    if (tree->len == 0) {
        cv_canvas_put_text(canvas, inside, 0, CV_INK_FAINT, "No tasks yet.");
        return;
    }
    if (inside.width >= TABLE_COLUMNS && inside.height > 1)
        draw_headings(canvas, cv_rect_take_top(&inside, 1));
    if (!panel->selected)
        panel->selected = tree->pdata[0];
    if (!panel->is_steered && !shows_selection)
        follow_live_tasks(panel, tree);
    list->selected = panel->selected->position;

    int shown = cv_list_place(list, inside, (int)tree->len, takes_two_lines ? 2 : 1);

    for (int row = 0; row < shown * list->item_height; row++) {
        const CvTaskCard *task = tree->pdata[list->top + row / list->item_height];
        g_autoptr(CvLine) line = row_line(list, task, row % list->item_height);

        if (shows_selection && task == panel->selected)
            cv_line_highlight(line);
        cv_canvas_put(canvas, inside, row, line);
    }
    cv_canvas_scrollbar(canvas, box, ink, list->top, shown, list->count);
}

bool cv_task_panel_apply(CvTaskPanel *panel, CvViewModel *view_model, const CvInputEvent *input)
{
    const GPtrArray *tree = cv_view_model_tree(view_model);

    if (tree->len == 0)
        return false;
    panel->list.count = (int)tree->len;
    panel->list.selected = panel->selected ? panel->selected->position : 0;

    bool has_moved = cv_list_apply(&panel->list, input);

    panel->selected = tree->pdata[panel->list.selected];
    panel->is_steered |= has_moved;
    return has_moved;
}

void cv_task_panel_jump(CvTaskPanel *panel, CvViewModel *view_model, int step)
{
    const GPtrArray *tree = cv_view_model_tree(view_model);
    int count = (int)tree->len;

    for (int distance = 1; panel->selected && distance < count; distance++) {
        CvTaskCard *task =
            tree->pdata[(panel->selected->position + count + distance * step) % count];

        if (task->row->status == CV_STATUS_FAILED || task->row->denials > 0) {
            panel->selected = task;
            panel->is_steered = true;
            return;
        }
    }
}
