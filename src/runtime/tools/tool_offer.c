#include "runtime/tools/tool_offer.h"

#include "runtime/tools/spawn.h"

#define RUN_TOOL "run_background_agent"

static bool may_limit_any_cost(const CvAgent *agent, const CvRoster *roster)
{
    const GPtrArray *names = agent->config->sub_agents;

    for (guint i = 0; i < names->len; i++) {
        if (!cv_spawn_find_unpriced(cv_roster_find(roster, names->pdata[i])))
            return true;
    }
    return false;
}

void cv_tool_offer_narrow(const CvAgent *agent, CvOfferSetting setting)
{
    /* A limit that a model has made up would end real work. */
    bool sets_limits = cv_node_boolean(cv_node_get(agent->config->node, "spawn_limits"), false);
    const struct {
        const char *tool;
        const char *parameter;
        bool can_work;
    } conditions[] = {
        {RUN_TOOL, "worktree", setting.has_repository},
        {RUN_TOOL, "max_cost", sets_limits && may_limit_any_cost(agent, setting.roster)},
        {RUN_TOOL, "max_tokens", sets_limits},
        {RUN_TOOL, "timeout", sets_limits},
        {"merge_background_agent", NULL, setting.has_repository},
        {"user_prompt", NULL, setting.has_user},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
        if (!conditions[i].can_work)
            cv_toolbox_withhold(agent->toolbox, conditions[i].tool, conditions[i].parameter);
    }
}

void cv_tool_offer_narrow_team(const CvTeam *team, CvOfferSetting setting)
{
    for (size_t i = 0; i < cv_team_agent_count(team); i++)
        cv_tool_offer_narrow(cv_roster_find(setting.roster, cv_team_agent_at(team, i)->name),
                             setting);
}
