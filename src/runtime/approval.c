#include "runtime/approval.h"

#include "runtime/task_progress.h"

static char *explain(const CvDenial *denial, CvVerdict verdict)
{
    static const char advice[] = "Do not retry it or work around it: go on without it, and say in "
                                 "your answer what you could not do.";

    if (verdict == CV_VERDICT_ASK)
        return g_strdup_printf(
            "Tool '%s' requires user confirmation but the session is non-interactive. %s",
            denial->tool, advice);
    return g_strdup_printf("Tool '%s' is denied by permissions configuration. The cause is %s. %s",
                           denial->tool, denial->cause ? denial->cause : "the restricted mode",
                           advice);
}

char *cv_approval_check(CvTask *task, const CvAction *action, const char *forbidden_by)
{
    CvDecision decision = cv_policy_decide(task->tree->tools.policy, action);

    if (!forbidden_by && decision.verdict == CV_VERDICT_ALLOW)
        return NULL;

    const CvSecrets *secrets = task->tree->tools.secrets;
    g_autofree char *arguments = cv_json_dump(action->arguments);
    g_autofree char *flags = cv_policy_suggest_flags(action);
    CvDenial *denial = cv_denial_new();

    denial->tool = cv_secrets_mask(secrets, action->tool);
    denial->arguments = cv_secrets_mask(secrets, arguments);
    if (forbidden_by)
        denial->cause = g_strdup(forbidden_by);
    else if (decision.rule)
        denial->cause = g_strdup_printf("the deny rule '%s'", decision.rule);
    else
        denial->flags = cv_secrets_mask(secrets, flags);
    cv_task_note_denial(task, denial);
    return explain(denial, forbidden_by ? CV_VERDICT_DENY : decision.verdict);
}
