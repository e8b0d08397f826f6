/* Asks whether a tool call may run, with all of its arguments in view. */
#include "ui/terminal/call_text.h"
#include "ui/terminal/question.h"

typedef enum {
    ANSWER_ONCE,
    ANSWER_ALWAYS,
    ANSWER_EVERYTHING,
    ANSWER_REJECT,
} Answer;

static void lay_out_call(CvPage *page, const void *subject)
{
    const json_t *details = subject;
    g_autofree char *text = cv_call_text_details(cv_json_get_text(details, "tool"),
                                                 json_object_get(details, "arguments"));

    if (*text)
        cv_call_text_lay_out(page, "", text, CV_CALL_WHOLE);
    else
        cv_page_add_text(page, CV_INK_FAINT, "The call has no arguments.");
}

static json_t *decide(CvQuestionView *view G_GNUC_UNUSED, int decision)
{
    static const char *const words[] = {[ANSWER_ONCE] = "once",
                                        [ANSWER_ALWAYS] = "always",
                                        [ANSWER_EVERYTHING] = "everything",
                                        [ANSWER_REJECT] = "reject"};

    return json_string(words[decision]);
}

/* Each choice keeps its number, so that one pressed from habit never grants more. */
void cv_approval_dialog_open(CvQuestionView *view)
{
    const json_t *rules = json_object_get(view->details, "always");
    g_autoptr(GString) always = g_string_new("Always allow");
    g_autofree char *title =
        g_strdup_printf("Run %s for %s?", cv_json_get_text(view->details, "tool"), view->asker);

    for (size_t i = 0; i < json_array_size(rules); i++)
        g_string_append_printf(always, "%s %s", i > 0 ? " and" : "",
                               json_string_value(json_array_get(rules, i)));
    view->decide = decide;
    view->dialog = cv_dialog_new(title, CV_INK_WARNING, lay_out_call, view->details);
    cv_dialog_add_choice(view->dialog, ANSWER_ONCE, 'y', "Allow once");
    cv_dialog_add_choice(view->dialog, ANSWER_REJECT, 'n', "Reject");
    if (json_array_size(rules) > 0)
        cv_dialog_add_choice(view->dialog, ANSWER_ALWAYS, 0, always->str);
    else
        cv_dialog_add_choice(view->dialog, ANSWER_ONCE, 0, "Allow once, as no rule can cover it");
    cv_dialog_add_choice(view->dialog, ANSWER_EVERYTHING, 0, "Allow everything in this session");
}
