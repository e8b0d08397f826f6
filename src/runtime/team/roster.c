#include "runtime/team/roster.h"

#include "base/environment.h"
#include "base/error.h"
#include "config/handoffs.h"
#include "config/limits.h"
#include "config/structured_output.h"
#include "harness/drivers.h"
#include "harness/keys.h"
#include "runtime/team/system_prompt.h"

struct CvRoster {
    const CvTeam *team;
    GHashTable *agents;    /* by name */
    GData *shared;         /* see CvToolsetSetup */
    GPtrArray *old_chains; /* requests and events may still refer to them */
};

static void free_agent(void *data)
{
    CvAgent *agent = data;

    cv_fallback_chain_free(agent->fallback_chain);
    cv_toolbox_free(agent->toolbox);
    cv_hook_set_free(agent->hooks);
    g_free(agent->system_prompt);
    g_free(agent);
}

static void check_delegation(const CvAgent *agent, CvDiagnostics *diagnostics)
{
    if (agent->driver && !agent->driver->can_lead && agent->config->sub_agents->len > 0)
        cv_report_error(
            diagnostics, cv_node_get(agent->config->node, "sub_agents")->position,
            "%s cannot have sub-agents; let claude-code, codex, opencode or a model lead",
            agent->driver->name);
}

static CvAgent *new_agent(const CvAgentConfig *config, const CvToolsetType *const *toolsets,
                          CvDiagnostics *diagnostics)
{
    CvAgent *agent = g_new(CvAgent, 1);

    *agent = (CvAgent){.kind = config->harness ? CV_AGENT_HARNESS : CV_AGENT_MODEL,
                       .config = config,
                       .fallback_chain = cv_fallback_chain_new(config, diagnostics),
                       .toolbox = cv_toolbox_new(config, toolsets, diagnostics),
                       .hooks = cv_hook_set_new(config, diagnostics)};
    agent->redacts = cv_node_boolean(cv_node_get(config->node, "redact_secrets"), true) ||
                     cv_hook_set_redacts(agent->hooks);
    cv_answer_schema_check(config, diagnostics);
    cv_handoff_check(config, diagnostics);
    cv_limits_check_names(config, diagnostics);
    if (config->harness)
        agent->driver = cv_driver_resolve(config->harness, diagnostics);
    cv_harness_withhold_model_keys(config->harness_model);
    check_delegation(agent, diagnostics);
    return agent;
}

CvRoster *cv_roster_new(const CvTeam *team, const CvToolsetType *const *toolsets,
                        CvDiagnostics *diagnostics)
{
    CvRoster *roster = g_new(CvRoster, 1);

    *roster = (CvRoster){
        .team = team, .agents = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_agent)};
    roster->old_chains = g_ptr_array_new_with_free_func((GDestroyNotify)cv_fallback_chain_free);
    cv_fallback_chain_check_team(team, diagnostics);
    for (size_t i = 0; i < cv_team_agent_count(team); i++) {
        const CvAgentConfig *config = cv_team_agent_at(team, i);

        g_hash_table_insert(roster->agents, (char *)config->name,
                            new_agent(config, toolsets, diagnostics));
    }
    return roster;
}

const CvAgent *cv_roster_find(const CvRoster *roster, const char *name)
{
    return g_hash_table_lookup(roster->agents, name);
}

static void add_named_keys(const CvNode *entries, CvSecrets *secrets)
{
    for (size_t i = 0; i < cv_node_count(entries); i++) {
        const char *variable = cv_node_get_text(cv_node_at(entries, i), "token_key");

        cv_environment_withhold(variable);
        if (variable)
            cv_secrets_add(secrets, g_getenv(variable));
    }
}

static void prepare_agent(CvAgent *agent, const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    g_autofree char *prompt = cv_system_prompt_make(setup, diagnostics);

    agent->is_prepared = true;
    agent->system_prompt = cv_secrets_scrub(setup->secrets, prompt, agent->redacts);
    if (agent->fallback_chain)
        cv_fallback_chain_prepare(agent->fallback_chain, diagnostics);
    cv_toolbox_prepare(agent->toolbox, *setup, diagnostics);
    cv_hook_set_prepare(agent->hooks, setup->directory, diagnostics);
}

static void add_successors(GQueue *reached, const CvAgentConfig *agent)
{
    g_autoptr(GPtrArray) names = cv_handoff_choices(agent);

    for (guint i = 0; i < names->len; i++)
        g_queue_push_tail(reached, names->pdata[i]);
    if (cv_handoff_forced(agent))
        g_queue_push_tail(reached, (char *)cv_handoff_forced(agent));
}

static void add_neighbours(GQueue *reached, const CvAgentConfig *agent)
{
    const CvNode *commands = cv_node_get(agent->node, "commands");

    add_successors(reached, agent);
    for (guint i = 0; i < agent->sub_agents->len; i++)
        g_queue_push_tail(reached, agent->sub_agents->pdata[i]);
    for (size_t i = 0; i < cv_node_count(commands); i++) {
        const char *successor = cv_node_get_text(cv_node_at(commands, i), "agent");

        if (successor)
            g_queue_push_tail(reached, (char *)successor);
    }
}

static void prepare_from(CvRoster *roster, const char *first, CvToolsetSetup setup,
                         void (*add_next)(GQueue *reached, const CvAgentConfig *agent),
                         CvDiagnostics *diagnostics)
{
    g_autoptr(GQueue) reached = g_queue_new();

    cv_providers_add_keys(setup.secrets);
    add_named_keys(cv_team_get(roster->team, "models"), setup.secrets);
    add_named_keys(cv_team_get(roster->team, "providers"), setup.secrets);
    setup.shared = &roster->shared;
    for (const char *name = first; name; name = g_queue_pop_head(reached)) {
        CvAgent *agent = g_hash_table_lookup(roster->agents, name);

        if (agent->is_prepared)
            continue;
        setup.agent = agent->config;
        prepare_agent(agent, &setup, diagnostics);
        add_next(reached, agent->config);
    }
}

void cv_roster_prepare(CvRoster *roster, const char *root, const char *directory,
                       const CvPolicy *policy, CvSecrets *secrets, CvDiagnostics *diagnostics)
{
    CvToolsetSetup setup = {.directory = directory, .policy = policy, .secrets = secrets};

    prepare_from(roster, root, setup, add_neighbours, diagnostics);
}

void cv_roster_prepare_some(CvRoster *roster, const GPtrArray *names, CvToolsetSetup setup,
                            CvDiagnostics *diagnostics)
{
    for (guint i = 0; i < names->len; i++)
        prepare_from(roster, names->pdata[i], setup, add_successors, diagnostics);
    for (size_t i = 0; i < cv_team_agent_count(roster->team); i++) {
        const CvAgent *agent = cv_roster_find(roster, cv_team_agent_at(roster->team, i)->name);

        if (!agent->is_prepared)
            cv_hook_set_prepare(agent->hooks, setup.directory, diagnostics);
    }
}

bool cv_roster_set_model(CvRoster *roster, const char *name, const char *reference, GError **error)
{
    CvAgent *agent = g_hash_table_lookup(roster->agents, name);

    if (agent->kind != CV_AGENT_MODEL)
        return cv_fail(error, "%s is a coding CLI, whose model is set in the team file", name);

    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();
    CvFallbackChain *fallback_chain = cv_fallback_chain_new_for(
        agent->config, reference, (CvPosition){.source = "/model"}, diagnostics);

    if (fallback_chain && cv_diagnostics_error_count(diagnostics) == 0)
        cv_fallback_chain_prepare(fallback_chain, diagnostics);
    if (fallback_chain && cv_diagnostics_error_count(diagnostics) == 0) {
        g_ptr_array_add(roster->old_chains, agent->fallback_chain);
        agent->fallback_chain = fallback_chain;
        return true;
    }

    g_autofree char *report = cv_diagnostics_format(diagnostics);

    cv_fallback_chain_free(fallback_chain);
    return cv_fail(error, "%s", g_strchomp(report));
}

void cv_roster_free(CvRoster *roster)
{
    if (!roster)
        return;
    g_hash_table_unref(roster->agents);
    g_ptr_array_unref(roster->old_chains);
    g_datalist_clear(&roster->shared);
    g_free(roster);
}
