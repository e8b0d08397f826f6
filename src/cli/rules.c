#include "cli/rules.h"

#include <string.h>

#include "base/names.h"
#include "cli/catalog.h"
#include "policy/glob.h"

/* What covey calls those tools of harnesses that it does not have itself. */
static const char *const harness_tools[] = {"fetch", "update_todos"};

/* What the harnesses call tools that rules know by covey's names. */
static const char *const foreign_names[] = {"bash", "edit", "glob", "grep", "read", "write"};

/* Returns the owned reason why the condition can never hold, or NULL. */
static char *find_stray_argument(const CvCondition *condition, const CvTool *tool)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const CvParameter *parameter = tool->parameters; parameter->name; parameter++) {
        if (cv_rule_key_names(condition->key, parameter->name))
            return NULL;
        g_ptr_array_add(names, (char *)parameter->name);
    }

    g_autofree char *hint = cv_names_hint(names, condition->key);

    return g_strdup_printf("%s has no argument '%s'%s", tool->name, condition->key, hint);
}

/* A name far from every known one may well belong to a toolset or a harness. */
static char *find_stray_name(const CvRule *rule, GPtrArray *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(harness_tools); i++)
        g_ptr_array_add(names, (char *)harness_tools[i]);
    for (guint i = 0; i < names->len; i++) {
        if (cv_glob_matches(rule->tool, names->pdata[i]))
            return NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_names); i++) {
        if (g_ascii_strcasecmp(rule->tool, foreign_names[i]) == 0)
            return g_strdup("rules use covey's names, such as shell, read_file and write_file");
    }

    const char *nearest = cv_names_nearest(names, rule->tool);

    return nearest ? g_strdup_printf("there is no such tool; did you mean '%s'?", nearest) : NULL;
}

/* Returns the owned reason why the rule will never match, or NULL. `is_certain` is false if the
 * rule might be meant for a tool that the team runs without. */
static char *find_slip(const CvRule *rule, bool *is_certain)
{
    g_autoptr(GPtrArray) tools = cv_catalog_tools();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    char *slip = NULL;

    for (guint i = 0; i < tools->len; i++) {
        const CvTool *tool = tools->pdata[i];

        g_ptr_array_add(names, (char *)tool->name);
        if (strcmp(rule->tool, tool->name) != 0)
            continue;
        for (guint j = 0; !slip && j < rule->conditions->len; j++)
            slip = find_stray_argument(&g_array_index(rule->conditions, CvCondition, j), tool);
    }
    *is_certain = slip != NULL;
    return slip ? slip : find_stray_name(rule, names);
}

/* A slip in an allow rule only denies too much. In another it would leave a hole. */
static void check_rule(const CvRule *rule, CvVerdict verdict, CvPosition position,
                       CvDiagnostics *diagnostics)
{
    bool is_certain = false;
    g_autofree char *slip = find_slip(rule, &is_certain);
    bool is_flag = position.line == 0;

    if (slip && verdict != CV_VERDICT_ALLOW && (is_certain || is_flag))
        cv_report_error(diagnostics, position, "rule '%s' never matches: %s", rule->text, slip);
    else if (slip)
        cv_report_warning(diagnostics, position, "rule '%s' never matches: %s", rule->text, slip);
    if (g_regex_match_simple("^shell:cmd=[\\w-]+:\\*$", rule->text, G_REGEX_RAW, 0))
        cv_report_warning(diagnostics, position,
                          "rule '%s' looks for a colon; for any arguments, end it with ' *'",
                          rule->text);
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
    check_rule(rule, verdict, position, diagnostics);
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
