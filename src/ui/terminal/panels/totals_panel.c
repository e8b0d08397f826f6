#include "ui/terminal/panels/totals_panel.h"

#include <string.h>

#include "ui/terminal/panels/figures.h"

enum {
    WIDE_COLUMNS = 52 /* the minimum width that shows input and output separately */
};

static void add_spending(CvLine *line, const CvViewModel *view_model)
{
    const json_t *limits = json_object_get(view_model->overview, "limits");
    double max_cost = json_number_value(json_object_get(limits, "max_cost"));
    g_autofree char *cost = cv_usage_format_cost(&view_model->table.total);

    cv_line_add(line, CV_INK_BOLD, cost);
    if (max_cost > 0)
        cv_line_add_format(line, CV_INK_FAINT, " of $%g", max_cost);
}

void cv_totals_draw(const CvViewModel *view_model, CvCanvas *canvas, CvRect box)
{
    const CvUsage *total = &view_model->table.total;
    const char *safety = cv_json_get_text(view_model->overview, "safety");
    CvRect inside = cv_rect_inside(box);
    g_autofree char *tokens = cv_figure_tokens(cv_usage_tokens(total), total);
    g_autofree char *input = cv_figure_tokens(total->input_tokens, total);
    g_autofree char *output = cv_figure_tokens(total->output_tokens, total);
    g_autoptr(CvLine) line = cv_line_new(CV_INK_BOLD, tokens);
    g_autoptr(CvLine) spending = cv_line_new(CV_INK_PLAIN, " ");

    cv_line_add(line, CV_INK_PLAIN, " tokens");
    if (inside.width >= WIDE_COLUMNS)
        cv_line_add_format(line, CV_INK_FAINT, "  %s in · %s out", input, output);
    add_spending(spending, view_model);
    cv_line_fit(line, inside.width - cv_line_width(spending));
    cv_line_add_line(line, spending);
    cv_canvas_box(canvas, box, CV_INK_FAINT, "Session");
    cv_canvas_put(canvas, inside, 0, line);
    if (g_strcmp0(safety, "autonomous") == 0)
        cv_canvas_caption(canvas, box, CV_CORNER_TOP_RIGHT, CV_INK_BAD | CV_INK_BOLD, "yolo");
    else if (safety && strcmp(safety, "default") != 0)
        cv_canvas_caption(canvas, box, CV_CORNER_TOP_RIGHT, CV_INK_FAINT, safety);
}

char *cv_totals_summary(const CvViewModel *view_model)
{
    g_autofree char *tokens =
        cv_figure_tokens(cv_usage_tokens(&view_model->table.total), &view_model->table.total);
    g_autofree char *cost = cv_figure_cost(&view_model->table.total);
    size_t live = cv_view_model_live_tasks(view_model);

    return live > 0 ? g_strdup_printf("%zu live · %s · %s", live, tokens, cost)
                    : g_strdup_printf("%s · %s", tokens, cost);
}
