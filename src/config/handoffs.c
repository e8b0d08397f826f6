#include "config/handoffs.h"

#include <string.h>

/* A CLI keeps its own history, so it can neither be given one nor give its own away. */
static const CvAgentConfig *find_target(const CvAgentConfig *agent, const char *name)
{
    const CvAgentConfig *target = name ? cv_team_find(agent->team, name) : NULL;

    return target && !target->harness && !agent->harness ? target : NULL;
}

const char *cv_handoff_forced(const CvAgentConfig *agent)
{
    const CvAgentConfig *target =
        find_target(agent, cv_node_get_text(agent->node, "force_handoff"));

    return target ? target->name : NULL;
}

GPtrArray *cv_handoff_choices(const CvAgentConfig *agent)
{
    GPtrArray *names = cv_node_names(cv_node_get(agent->node, "handoffs"));

    for (guint i = names->len; i-- > 0;) {
        if (!find_target(agent, names->pdata[i]))
            g_ptr_array_remove_index(names, i);
    }
    return names;
}

static void check_target(const CvAgentConfig *agent, const CvNode *node, CvDiagnostics *diagnostics)
{
    const char *name = cv_node_text(node);
    g_autoptr(GPtrArray) known = cv_node_names(cv_team_get_map(agent->team, "agents"));

    if (!name || find_target(agent, name))
        return;
    if (cv_team_find(agent->team, name))
        cv_report_lack(diagnostics, node->position, "a handoff to or from a harness");
    else if (strpbrk(name, "/:"))
        cv_report_lack(diagnostics, node->position, "external agent '%s'", name);
    else
        cv_report_unknown(diagnostics, node->position, "agent", name, known);
}

static bool is_forced_back(const CvAgentConfig *agent)
{
    const CvAgentConfig *next = agent;

    for (size_t hops = 0; hops < cv_team_agent_count(agent->team); hops++) {
        next = find_target(next, cv_handoff_forced(next));
        if (!next || next == agent)
            return next == agent;
    }
    return false;
}

void cv_handoff_check(const CvAgentConfig *agent, CvDiagnostics *diagnostics)
{
    const CvNode *choices = cv_node_get(agent->node, "handoffs");
    const CvNode *forced = cv_node_get(agent->node, "force_handoff");

    for (size_t i = 0; i < cv_node_count(choices); i++)
        check_target(agent, cv_node_at(choices, i), diagnostics);
    check_target(agent, forced, diagnostics);
    if (is_forced_back(agent))
        cv_report_error(diagnostics, forced->position,
                        "'force_handoff' leads back to '%s', so the run would never end",
                        agent->name);
}
