#include "ui/terminal/panels/agent_panel.h"

#include <string.h>

#include "ui/terminal/panels/figures.h"

enum {
    SHARE_COLUMNS = 5,
    GAUGE_COLUMNS = 8,
    COST_COLUMNS = 9,
    COUNT_COLUMNS = 3,
    WIDE_COLUMNS = 52, /* the minimum width that shows the gauge and the cost */
};

static const char *short_model_name(const CvAgentCard *agent)
{
    const char *model = cv_json_get_text(agent->facts, "model");
    const char *slash = model ? strrchr(model, '/') : NULL;

    return slash ? slash + 1 : model;
}

static CvLine *name_agent(const CvViewModel *view_model, const CvAgentCard *agent, size_t working)
{
    bool is_root = agent == view_model->root->agent;
    CvLine *line = cv_line_new(CV_INK_PLAIN, NULL);

    if (working > 0)
        cv_line_add(line, CV_INK_ACCENT, cv_figure_spinner());
    else
        cv_line_add(line, is_root ? CV_INK_ACCENT : CV_INK_FAINT, is_root ? "●" : "○");
    cv_line_add_format(line, is_root ? CV_INK_BOLD : CV_INK_PLAIN, " %s", agent->name);
    return line;
}

static CvLine *agent_row(const CvViewModel *view_model, const CvAgentCard *agent, int name_columns,
                         int width)
{
    CvAgentLoad load = cv_view_model_agent_load(view_model, agent);
    bool is_wide = width >= WIDE_COLUMNS;
    int room = width - SHARE_COLUMNS - (is_wide ? 1 + GAUGE_COLUMNS + COST_COLUMNS : 0);
    CvLine *line = name_agent(view_model, agent, load.working);
    g_autoptr(CvLine) count = cv_line_new(CV_INK_PLAIN, NULL);
    g_autofree char *share = cv_figure_share(load.context);
    g_autofree char *cost = cv_figure_cost(&agent->usage);

    if (load.working > 1)
        cv_line_add_format(count, CV_INK_ACCENT, " ×%zu", load.working);
    cv_line_cut(line, room * 2 / 3 - cv_line_width(count));
    cv_line_add_line(line, count);
    cv_line_fill(line, CV_INK_PLAIN, " ", MIN(name_columns, room * 2 / 3));
    cv_line_add(line, CV_INK_PLAIN, " ");
    cv_line_add(line, CV_INK_FAINT, short_model_name(agent));
    cv_line_fit(line, room);
    if (is_wide) {
        cv_line_add(line, CV_INK_PLAIN, " ");
        cv_figure_add_gauge(line, load.context, GAUGE_COLUMNS);
    }
    cv_line_add_right(line, cv_figure_share_ink(load.context), share, SHARE_COLUMNS);
    if (is_wide)
        cv_line_add_right(line, CV_INK_FAINT, cost, COST_COLUMNS);
    return line;
}

static int measure_names(const CvViewModel *view_model)
{
    int columns = 0;

    for (guint i = 0; i < view_model->agents->len; i++) {
        const CvAgentCard *agent = view_model->agents->pdata[i];
        g_autoptr(CvLine) name = name_agent(view_model, agent, 0);

        columns = MAX(columns, cv_line_width(name) + (i > 0 ? COUNT_COLUMNS : 0));
    }
    return columns;
}

void cv_agent_panel_draw(CvList *list, const CvViewModel *view_model, CvCanvas *canvas, CvRect box,
                         bool has_focus)
{
    CvRect inside = cv_rect_inside(box);
    CvInk ink = has_focus ? CV_INK_ACCENT : CV_INK_FAINT;
    int shown = cv_list_place(list, inside, (int)view_model->agents->len, 1);
    int name_columns = measure_names(view_model);

    cv_canvas_box(canvas, box, ink, "Agents");
    cv_canvas_scrollbar(canvas, box, ink, list->top, shown, list->count);
    for (int index = list->top; index < list->top + shown; index++) {
        g_autoptr(CvLine) line =
            agent_row(view_model, view_model->agents->pdata[index], name_columns, inside.width);

        if (has_focus && index == list->selected)
            cv_line_highlight(line);
        cv_canvas_put(canvas, inside, index - list->top, line);
    }
}
