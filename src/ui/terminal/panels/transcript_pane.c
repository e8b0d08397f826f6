#include "ui/terminal/panels/transcript_pane.h"

#include "ui/terminal/panels/figures.h"

static void draw_activity(const CvTaskCard *task, CvCanvas *canvas, CvRect box)
{
    bool is_asleep = cv_task_card_is_asleep(task);
    bool is_still = is_asleep || task->open_questions > 0;
    const char *activity = task->log.running_calls > 0 && !is_still && task->row->activity
                               ? "working"
                               : cv_figure_activity(task);
    g_autofree char *text =
        is_still ? g_strdup(activity) : g_strdup_printf("%s %s", cv_figure_spinner(), activity);

    cv_canvas_caption(canvas, box, CV_CORNER_BOTTOM_LEFT, is_asleep ? CV_INK_FAINT : CV_INK_ACCENT,
                      text);
}

void cv_transcript_pane_draw(CvLogView *view, CvTaskCard *task, CvCanvas *canvas, CvRect box,
                             bool has_focus)
{
    CvRect inside = cv_rect_inside(box);
    g_autofree char *title = task ? cv_figure_task_name(task) : g_strdup("Transcript");

    cv_canvas_box(canvas, box, has_focus ? CV_INK_ACCENT : CV_INK_FAINT, title);
    cv_log_view_show(view, task ? &task->log : NULL);
    if (!task) {
        cv_canvas_put_text(canvas, inside, 0, CV_INK_FAINT, "It has had no task yet.");
        return;
    }
    if (task->unread) {
        g_autofree char *unread = g_strconcat("> not read yet: ", task->unread, NULL);

        cv_canvas_put_text(canvas, cv_rect_take_bottom(&inside, 1), 0, CV_INK_FAINT | CV_INK_ITALIC,
                           unread);
    }
    cv_log_view_draw(view, canvas, inside, task->open_questions > 0 ? "?" : cv_figure_spinner());
    if (cv_task_card_is_live(task))
        draw_activity(task, canvas, box);
    if (view->is_scrolled)
        cv_canvas_caption(canvas, box, CV_CORNER_BOTTOM_RIGHT, CV_INK_WARNING, "↓ more");
}

void cv_transcript_pane_apply(CvLogView *view, const CvInputEvent *input)
{
    int rows = cv_input_event_rows(input, view->area.height);

    if (rows != 0)
        cv_log_view_scroll(view, rows);
    else if (input->code == CV_INPUT_EVENT_CLICK &&
             cv_rect_contains(view->area, input->x, input->y))
        cv_log_view_toggle(view, input->y);
}
