#include "ui/terminal/panels/question.h"

#include "ui/terminal/panels/figures.h"

CvQuestionView *cv_question_view_new(const CvOpenQuestion *question)
{
    const CvTaskCard *task = question->asker;
    CvQuestionView *view = g_new(CvQuestionView, 1);
    g_autofree char *name = cv_figure_task_name(task);

    *view =
        (CvQuestionView){.number = question->number,
                         .details = json_incref(question->details),
                         .asker = task->parent ? g_strdup_printf("%s (%s)", name, task->row->title)
                                               : g_strdup(name)};
    if (cv_json_text_is(view->details, "kind", "approval"))
        cv_approval_dialog_open(view);
    else if (cv_json_text_is(view->details, "kind", "budget"))
        cv_budget_dialog_open(view);
    else
        cv_form_open(view);
    return view;
}

void cv_question_view_free(CvQuestionView *view)
{
    cv_dialog_free(view->dialog);
    json_decref(view->details);
    json_decref(view->filled);
    g_free(view->asker);
    g_free(view);
}
