#include "runtime/task/grants.h"

#include <string.h>

#include "runtime/task/overview.h"
#include "runtime/task/progress.h"
#include "runtime/task/questions.h"

static void spread_change(CvTree *tree)
{
    cv_overview_refresh(tree);
    cv_questions_review(&tree->questions);
}

static void add_rules(CvTree *tree, const json_t *rules)
{
    for (size_t i = 0; i < json_array_size(rules); i++) {
        CvRule *rule =
            cv_rule_parse(json_string_value(json_array_get(rules, i)), tree->tools.directory, NULL);

        if (rule)
            cv_policy_grant(tree->policy, rule);
    }
}

void cv_tree_grant(CvTree *tree, json_t *rules)
{
    g_autofree char *text = cv_json_dump(rules);
    g_autofree char *masked = cv_secrets_mask(tree->tools.secrets, text);

    add_rules(tree, rules);
    /* A rule that holds a key is not stored, and so lasts only as long as this process. */
    if (strcmp(text, masked) == 0)
        cv_task_note_details(tree->root, CV_EVENT_SETTING, json_pack("{sO}", "allow", rules));
    spread_change(tree);
}

static bool is_live_harness(const CvTask *task)
{
    return task->agent->kind == CV_AGENT_HARNESS && task->status == CV_STATUS_RUNNING;
}

static bool has_live_harness(const CvTree *tree)
{
    for (guint i = 0; i < tree->tasks->len; i++) {
        if (is_live_harness(tree->tasks->pdata[i]))
            return true;
    }
    return is_live_harness(tree->root);
}

void cv_tree_set_safety(CvTree *tree, CvSafety safety)
{
    CvSafety earlier = cv_policy_safety(tree->policy);

    if (earlier != CV_SAFETY_AUTONOMOUS)
        tree->guarded_safety = earlier;
    else if (safety != earlier && has_live_harness(tree))
        cv_task_tell_user(tree->root, "a coding CLI that is running was started with fewer checks, "
                                      "and keeps that freedom until its turn ends");
    cv_policy_set_safety(tree->policy, safety);
    cv_task_note_details(tree->root, CV_EVENT_SETTING,
                         json_pack("{ss?}", "safety", cv_safety_names[safety]));
    spread_change(tree);
}

void cv_tree_restore_grants(CvTree *tree, const json_t *setting)
{
    add_rules(tree, json_object_get(setting, "allow"));
}
