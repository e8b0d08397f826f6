/* Asks whether a tool call may run, with all of its arguments in view. */
#include <inttypes.h>

#include "ui/terminal/panels/call_text.h"
#include "ui/terminal/panels/question.h"

typedef enum {
    ANSWER_ONCE,
    ANSWER_ALWAYS,
    ANSWER_EVERYTHING,
    ANSWER_REJECT,
} Answer;

/* The members are those of runtime/call/approval_facts.h, and the reason that the rules give. */
static void lay_out_warnings(CvPage *page, const json_t *details)
{
    const json_t *targets = json_object_get(details, "leads_to");
    const char *reason = cv_json_get_text(details, "reason");
    int64_t bytes = cv_json_get_integer(details, "old_bytes", -1);
    g_autofree char *replaced =
        g_strdup_printf("It replaces a file of %" PRId64 " bytes, which is not shown.", bytes);

    if (reason)
        cv_page_add_text(page, CV_INK_WARNING, reason);
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const char *target = json_string_value(json_array_get(targets, i));

        cv_page_add_labelled(page, CV_INK_WARNING, "A link leads to ", CV_INK_WARNING,
                             target ? target : "");
    }
    if (bytes >= 0)
        cv_page_add_text(page, CV_INK_WARNING, replaced);
}

static void lay_out_call(CvPage *page, const void *subject)
{
    const json_t *details = subject;
    const json_t *arguments = json_object_get(details, "arguments");
    const char *old_text = cv_json_get_text(details, "old_text");
    g_autofree char *text =
        old_text ? cv_call_text_rewrite_details(arguments, old_text)
                 : cv_call_text_details(cv_json_get_text(details, "tool"), arguments);

    lay_out_warnings(page, details);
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

/* Each choice keeps its number, so that a key pressed from habit never grants more. */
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
    view->dialog->needs_choice_in_view = true;
    cv_dialog_add_choice(view->dialog, ANSWER_ONCE, 'y', "Allow once");
    cv_dialog_add_choice(view->dialog, ANSWER_REJECT, 'n', "Reject");
    if (json_array_size(rules) > 0)
        cv_dialog_add_choice(view->dialog, ANSWER_ALWAYS, 0, always->str);
    else
        cv_dialog_add_choice(view->dialog, ANSWER_ONCE, 0, "Allow once, as no rule can cover it");
    cv_dialog_add_choice(view->dialog, ANSWER_EVERYTHING, 0, "Allow everything in this session");
}
