#include "runtime/roster.h"

#include "base/text.h"
#include "harness/drivers.h"
#include "runtime/task_tools.h"

struct CvRoster {
    const CvTeam *team;
    GHashTable *agents; /* by name */
};

static void free_agent(void *data)
{
    CvAgent *agent = data;

    cv_model_free(agent->model);
    cv_toolbox_free(agent->toolbox);
    g_free(agent->system_prompt);
    g_free(agent);
}

static CvAgent *new_agent(const CvAgentConfig *config, const CvToolsetType *const *toolsets,
                          CvDiagnostics *diagnostics)
{
    CvAgent *agent = g_new(CvAgent, 1);

    *agent = (CvAgent){.config = config,
                       .model = cv_model_new(config, diagnostics),
                       .toolbox = cv_toolbox_new(config, toolsets, diagnostics)};
    if (config->harness)
        agent->driver = cv_driver_resolve(config->harness, diagnostics);
    if (config->sub_agents->len > 0)
        cv_toolbox_add_implied(agent->toolbox, &cv_toolset_transfer);
    return agent;
}

CvRoster *cv_roster_new(const CvTeam *team, const CvToolsetType *const *toolsets,
                        CvDiagnostics *diagnostics)
{
    CvRoster *roster = g_new(CvRoster, 1);
    const GArray *models = cv_team_models(team);

    *roster = (CvRoster){team, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_agent)};
    for (guint i = 0; i < models->len; i++)
        cv_provider_resolve(&g_array_index(models, CvModelConfig, i), false, diagnostics);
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

/* Nothing in it depends on the task, so that all tasks of an agent share a cacheable prefix. */
static char *make_system_prompt(const CvRoster *roster, const CvAgent *agent)
{
    const GPtrArray *sub_agents = agent->config->sub_agents;
    g_autoptr(GString) listing = g_string_new("You can delegate to these agents:");
    GString *prompt = g_string_new(NULL);

    for (guint i = 0; i < sub_agents->len; i++) {
        const CvAgentConfig *other = cv_roster_find(roster, sub_agents->pdata[i])->config;
        g_autofree char *description = g_strstrip(g_strdup(other->description));

        g_string_append_printf(listing, "\n- %s%s%s", other->name, *description ? ": " : "",
                               description);
    }
    cv_text_append_paragraph(prompt, agent->config->instruction);
    if (sub_agents->len > 0)
        cv_text_append_paragraph(prompt, listing->str);
    cv_toolbox_append_instructions(agent->toolbox, prompt);
    return g_string_free(prompt, FALSE);
}

static void add_named_keys(const CvNode *entries, CvSecrets *secrets)
{
    for (size_t i = 0; i < cv_node_count(entries); i++) {
        const char *variable = cv_node_get_text(cv_node_at(entries, i), "token_key");

        if (variable)
            cv_secrets_add(secrets, g_getenv(variable));
    }
}

void cv_roster_prepare(CvRoster *roster, const char *root, const char *directory,
                       CvSecrets *secrets, CvDiagnostics *diagnostics)
{
    g_autoptr(GQueue) reached = g_queue_new();

    cv_providers_add_keys(secrets);
    add_named_keys(cv_team_get(roster->team, "models"), secrets);
    add_named_keys(cv_team_get(roster->team, "providers"), secrets);
    for (const char *name = root; name; name = g_queue_pop_head(reached)) {
        CvAgent *agent = g_hash_table_lookup(roster->agents, name);

        if (agent->system_prompt)
            continue;
        agent->system_prompt = make_system_prompt(roster, agent);
        if (agent->model)
            cv_model_prepare(agent->model, diagnostics);
        cv_toolbox_prepare(agent->toolbox, directory, diagnostics);
        for (guint i = 0; i < agent->config->sub_agents->len; i++)
            g_queue_push_tail(reached, agent->config->sub_agents->pdata[i]);
    }
}

void cv_roster_free(CvRoster *roster)
{
    if (!roster)
        return;
    g_hash_table_unref(roster->agents);
    g_free(roster);
}
