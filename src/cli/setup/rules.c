#include "cli/setup/rules.h"

#include "cli/setup/rule_lint.h"

/* If `team` is NULL, the rule is not linted. */
static void add_rule(CvPolicy *policy, const CvTeam *team, CvVerdict verdict, const char *text,
                     const char *directory, CvPosition position, CvDiagnostics *diagnostics)
{
    g_autoptr(GError) error = NULL;
    CvRule *rule = cv_rule_parse(text, directory, &error);

    if (!rule) {
        cv_report_error(diagnostics, position, "bad rule '%s': %s", text, error->message);
        return;
    }
    if (team)
        cv_rule_lint_report(rule, team, verdict, position, diagnostics);
    cv_policy_add(policy, verdict, rule);
}

static void add_lists(CvPolicy *policy, const CvTeam *team, const CvNode *permissions,
                      const char *directory, CvDiagnostics *diagnostics)
{
    static const char *const keys[] = {
        [CV_VERDICT_ALLOW] = "allow",
        [CV_VERDICT_ASK] = "ask",
        [CV_VERDICT_DENY] = "deny",
    };

    for (CvVerdict verdict = CV_VERDICT_ALLOW; verdict <= CV_VERDICT_DENY; verdict++) {
        const CvNode *list = cv_node_get(permissions, keys[verdict]);

        for (size_t i = 0; i < cv_node_count(list); i++) {
            const CvNode *item = cv_node_at(list, i);

            if (cv_node_text(item))
                add_rule(policy, team, verdict, item->text, directory, item->position, diagnostics);
        }
    }
}

void cv_rules_add_from_team(CvPolicy *policy, const CvTeam *team, const char *directory,
                            CvDiagnostics *diagnostics)
{
    add_lists(policy, team, cv_team_get(team, "permissions"), directory, diagnostics);
}

void cv_rules_add_from_user(CvPolicy *policy, const CvUserSettings *user, const char *directory,
                            CvDiagnostics *diagnostics)
{
    add_lists(policy, NULL, cv_user_settings_get(user, "permissions"), directory, diagnostics);
}

void cv_rules_add_from_flag(CvPolicy *policy, const CvTeam *team, CvVerdict verdict,
                            char *const *rules, const char *directory, CvDiagnostics *diagnostics)
{
    CvPosition position = {.source = verdict == CV_VERDICT_DENY ? "--deny" : "--allow"};

    for (; rules && *rules; rules++)
        add_rule(policy, team, verdict, *rules, directory, position, diagnostics);
}
