/* Asks whether the session may go on past its budget. */
#include "core/value_codec.h"
#include "ui/terminal/panels/question.h"

typedef enum {
    ANSWER_STOP,
    ANSWER_RAISE,
} Answer;

static void lay_out_spending(CvPage *page, const void *details)
{
    g_autofree char *text =
        g_strdup_printf("The session has used %s, and its limit is %s. Its tasks wait for you.",
                        cv_member_text(details, "used"), cv_member_text(details, "max"));

    cv_page_add_text(page, CV_INK_PLAIN, text);
}

static json_t *decide(CvQuestionView *view G_GNUC_UNUSED, int decision)
{
    return json_boolean(decision == ANSWER_RAISE);
}

void cv_budget_dialog_open(CvQuestionView *view)
{
    g_autofree char *label =
        g_strdup_printf("Raise it to %s, and go on", cv_member_text(view->details, "raised"));

    view->decide = decide;
    view->dialog =
        cv_dialog_new("Raise the budget?", CV_INK_WARNING, lay_out_spending, view->details);
    cv_dialog_add_choice(view->dialog, ANSWER_RAISE, 'y', label);
    cv_dialog_add_choice(view->dialog, ANSWER_STOP, 'n', "Stop here");
}
