#include "cli/rules.h"

#include <string.h>

#include "base/names.h"
#include "cli/catalog.h"
#include "policy/glob.h"

static void check_condition(const CvRule *rule, const char *key, const CvTool *tool,
                            CvPosition position, CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const CvParameter *parameter = tool->parameters; parameter->name; parameter++) {
        if (cv_rule_key_names(key, parameter->name))
            return;
        g_ptr_array_add(names, (char *)parameter->name);
    }

    g_autofree char *hint = cv_names_hint(names, key);

    cv_report_warning(diagnostics, position, "rule '%s' never matches: %s has no argument '%s'%s",
                      rule->text, tool->name, key, hint);
}

/* A name far from every known one may well belong to a toolset that the team runs without. */
static void check_names(const CvRule *rule, CvPosition position, CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) tools = cv_catalog_tools();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool matches_a_tool = false;

    for (guint i = 0; i < tools->len; i++) {
        const CvTool *tool = tools->pdata[i];

        matches_a_tool |= cv_glob_matches(rule->tool, tool->name);
        g_ptr_array_add(names, (char *)tool->name);
        for (guint j = 0; strcmp(rule->tool, tool->name) == 0 && j < rule->conditions->len; j++)
            check_condition(rule, g_array_index(rule->conditions, CvCondition, j).key, tool,
                            position, diagnostics);
    }

    g_autofree char *hint = cv_names_hint(names, rule->tool);

    if (!matches_a_tool && (position.line == 0 || cv_names_nearest(names, rule->tool)))
        cv_report_warning(diagnostics, position, "rule '%s' names no tool that covey has%s",
                          rule->text, hint);
}

static void add_rule(CvPolicy *policy, CvVerdict verdict, const char *text, const char *directory,
                     CvPosition position, CvDiagnostics *diagnostics)
{
    g_autoptr(GError) error = NULL;
    CvRule *rule = cv_rule_parse(text, directory, &error);

    if (!rule) {
        cv_report_error(diagnostics, position, "bad rule '%s': %s", text, error->message);
        return;
    }
    check_names(rule, position, diagnostics);
    cv_policy_add(policy, verdict, rule);
}

void cv_rules_add_from_team(CvPolicy *policy, const CvTeam *team, const char *directory,
                            CvDiagnostics *diagnostics)
{
    static const char *const keys[] = {
        [CV_VERDICT_ALLOW] = "allow",
        [CV_VERDICT_ASK] = "ask",
        [CV_VERDICT_DENY] = "deny",
    };

    for (CvVerdict verdict = CV_VERDICT_ALLOW; verdict <= CV_VERDICT_DENY; verdict++) {
        const CvNode *list = cv_node_get(cv_team_get(team, "permissions"), keys[verdict]);

        for (size_t i = 0; i < cv_node_count(list); i++) {
            const CvNode *item = cv_node_at(list, i);

            if (cv_node_text(item))
                add_rule(policy, verdict, item->text, directory, item->position, diagnostics);
        }
    }
}

void cv_rules_add_from_flag(CvPolicy *policy, CvVerdict verdict, char *const *rules,
                            const char *directory, CvDiagnostics *diagnostics)
{
    CvPosition position = {.source = verdict == CV_VERDICT_DENY ? "--deny" : "--allow"};

    for (; rules && *rules; rules++)
        add_rule(policy, verdict, *rules, directory, position, diagnostics);
}
