#include "runtime/task/overview.h"

#include "config/handoffs.h"
#include "policy/rule_texts.h"
#include "runtime/task/progress.h"
#include "tools/skills/skill.h"
#include "tools/skills/toolset.h"

static json_t *describe_toolsets(const CvTree *tree, const CvAgent *agent)
{
    static const char *const states[] = {"idle", "starting", "ready", "restarting", "failed"};
    g_autoptr(GArray) statuses = cv_toolbox_statuses(agent->toolbox, &tree->tools);
    json_t *toolsets = json_array();

    for (guint i = 0; i < statuses->len; i++) {
        const CvToolsetStatus *status = &g_array_index(statuses, CvToolsetStatus, i);

        json_array_append_new(
            toolsets, json_pack("{so ss so sI}", "title", cv_json_text(status->title), "state",
                                states[status->state], "problem", cv_json_text(status->problem),
                                "tools", (json_int_t)status->tool_count));
    }
    return toolsets;
}

static void add_command(json_t *commands, const char *name, const char *description)
{
    json_array_append_new(commands, json_pack("{so so}", "name", cv_json_text(name), "description",
                                              cv_json_text(description ? description : "")));
}

static json_t *describe_commands(const CvAgent *agent)
{
    const CvNode *own = cv_node_get(agent->config->node, "commands");
    const GPtrArray *skills = cv_skills_of(agent->toolbox);
    json_t *commands = json_array();

    for (size_t i = 0; i < cv_node_count(own); i++) {
        const CvNode *command = cv_node_at(own, i);
        const char *description = cv_node_get_text(command, "description");

        add_command(commands, cv_node_key_at(own, i)->text,
                    description ? description : cv_node_text(command));
    }
    for (guint i = 0; skills && i < skills->len; i++) {
        const CvSkill *skill = skills->pdata[i];

        add_command(commands, skill->name, skill->description);
    }
    return commands;
}

static json_t *describe_agent(const CvTree *tree, const CvAgent *agent)
{
    const CvAgentConfig *config = agent->config;
    const CvModel *model =
        agent->kind == CV_AGENT_MODEL ? cv_fallback_chain_usual(agent->fallback_chain) : NULL;
    g_autoptr(GPtrArray) handoffs = cv_handoff_choices(config);
    json_int_t window = model ? model->context_tokens : 0;
    json_t *entry = json_pack("{sb sI}", "is_harness", !model, "context_limit", window);

    json_object_set_new(entry, "sub_agents", cv_json_texts(config->sub_agents));
    json_object_set_new(entry, "handoffs", cv_json_texts(handoffs));
    json_object_set_new(entry, "commands", describe_commands(agent));
    json_object_set_new(entry, "toolsets", describe_toolsets(tree, agent));
    cv_json_set_text(entry, "name", config->name);
    cv_json_set_text(entry, "description", config->description);
    cv_json_set_text(entry, "welcome_message", config->welcome_message);
    cv_json_set_text(entry, "model", model ? model->label : agent->driver->name);
    return entry;
}

static json_t *describe_agents(const CvTree *tree, const CvTeam *team)
{
    json_t *agents = json_array();

    for (size_t i = 0; i < cv_team_agent_count(team); i++) {
        const CvAgent *agent = cv_roster_find(tree->roster, cv_team_agent_at(team, i)->name);

        if (agent->is_prepared)
            json_array_append_new(agents, describe_agent(tree, agent));
    }
    return agents;
}

static json_t *describe_rules(const CvPolicy *policy)
{
    return json_pack("{so so so}", "allow", cv_rule_texts_list(policy, CV_VERDICT_ALLOW), "ask",
                     cv_rule_texts_list(policy, CV_VERDICT_ASK), "deny",
                     cv_rule_texts_list(policy, CV_VERDICT_DENY));
}

static json_t *describe_limits(const CvBudget *budget)
{
    return cv_limits_encode(budget ? budget->limits : (CvLimits){0});
}

static json_t *describe(const CvTree *tree)
{
    const CvAgentConfig *root = tree->root->agent->config;
    const char *safety = cv_safety_names[cv_policy_safety(tree->policy)];
    g_autoptr(GPtrArray) models = cv_node_names(cv_team_get_map(root->team, "models"));
    json_t *overview = json_object();

    cv_json_set_text(overview, "root", root->name);
    cv_json_set_text(overview, "directory", tree->tools.directory);
    cv_json_set_text(overview, "safety", safety ? safety : "default");
    json_object_set_new(overview, "rules", describe_rules(tree->policy));
    json_object_set_new(overview, "limits", describe_limits(tree->root->account.own));
    json_object_set_new(overview, "models", cv_json_texts(models));
    json_object_set_new(overview, "agents", describe_agents(tree, root->team));
    return overview;
}

void cv_overview_refresh(CvTree *tree)
{
    g_autoptr(json_t) overview = describe(tree);

    if (json_equal(overview, tree->overview))
        return;
    json_decref(tree->overview);
    tree->overview = g_steal_pointer(&overview);
    cv_task_note_details(tree->root, CV_EVENT_OVERVIEW, cv_tree_mask_object(tree, tree->overview));
}
