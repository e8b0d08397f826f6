#include "ui/terminal/panels/inspector.h"

#include "ui/terminal/panels/facts.h"

bool cv_inspector_is_open(const CvInspector *inspector)
{
    return inspector->agent || inspector->task;
}

void cv_inspector_show(CvInspector *inspector, CvAgentCard *agent, CvTaskCard *task)
{
    inspector->agent = agent;
    inspector->task = task;
    inspector->facts_top = 0;
}

CvTaskCard *cv_inspector_conversation(const CvInspector *inspector)
{
    return inspector->agent ? inspector->agent->latest : inspector->task;
}

static void *neighbour(const GPtrArray *items, const void *item, int step)
{
    guint index = 0;

    g_ptr_array_find((GPtrArray *)items, item, &index);
    return items->pdata[(index + items->len + (guint)step) % items->len];
}

void cv_inspector_step(CvInspector *inspector, CvViewModel *view_model, int step)
{
    if (inspector->agent)
        cv_inspector_show(inspector, neighbour(view_model->agents, inspector->agent, step), NULL);
    else
        cv_inspector_show(inspector, NULL,
                          neighbour(cv_view_model_tree(view_model), inspector->task, step));
}

void cv_inspector_draw_facts(CvInspector *inspector, const CvViewModel *view_model,
                             CvCanvas *canvas, CvRect box, bool has_focus)
{
    CvRect inside = cv_rect_inside(box);
    CvInk ink = has_focus ? CV_INK_ACCENT : CV_INK_FAINT;
    g_autoptr(CvPage) page = cv_page_new(inside.width);
    g_autofree char *title =
        inspector->agent ? g_strdup_printf("Inspector: %s", inspector->agent->name)
                         : g_strdup_printf("Inspector: task #%zu", inspector->task->row->number);

    if (inspector->agent)
        cv_facts_of_agent(page, view_model, inspector->agent);
    else
        cv_facts_of_task(page, inspector->task);
    inspector->facts_height = inside.height;
    inspector->facts_top =
        CLAMP(inspector->facts_top, 0, MAX(cv_page_height(page) - inside.height, 0));
    cv_canvas_box(canvas, box, ink, title);
    cv_canvas_put_page(canvas, inside, page, inspector->facts_top);
    cv_canvas_scrollbar(canvas, box, ink, inspector->facts_top, inside.height,
                        cv_page_height(page));
}

void cv_inspector_scroll_facts(CvInspector *inspector, const CvInputEvent *input)
{
    int top = inspector->facts_top + cv_input_event_rows(input, inspector->facts_height);

    inspector->facts_top = CLAMP(top, 0, CV_ALL_ROWS);
}
