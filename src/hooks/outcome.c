#include "hooks/outcome.h"

#include "base/text.h"

enum {
    REASON_CHARACTERS = 2000
};

void cv_outcome_refuse(CvHookOutcome *outcome, const CvHook *hook, const char *reason)
{
    if (outcome->refuser)
        return;
    outcome->refuser = hook;
    if (!cv_text_is_blank(reason))
        outcome->reason = cv_text_one_line(reason, REASON_CHARACTERS);
}

char *cv_outcome_cause(const CvHookOutcome *outcome)
{
    if (outcome->reason)
        return g_strdup_printf("%s (%s)", outcome->refuser->label, outcome->reason);
    return g_strdup(outcome->refuser->label);
}

void cv_outcome_add_context(CvHookOutcome *outcome, const char *text)
{
    if (cv_text_is_blank(text))
        return;
    if (!outcome->context)
        outcome->context = g_string_new(NULL);
    cv_text_append_paragraph(outcome->context, text);
}

void cv_outcome_add_remark(CvHookOutcome *outcome, char *remark)
{
    if (!outcome->remarks)
        outcome->remarks = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(outcome->remarks, remark);
}

void cv_outcome_clear(CvHookOutcome *outcome)
{
    g_free(outcome->reason);
    json_decref(outcome->input);
    g_free(outcome->response);
    g_free(outcome->summary);
    if (outcome->context)
        g_string_free(outcome->context, TRUE);
    g_clear_pointer(&outcome->remarks, g_ptr_array_unref);
    *outcome = (CvHookOutcome){0};
}
