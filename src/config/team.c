#include "config/team.h"

#include <string.h>

#include "base/names.h"
#include "config/commands.h"
#include "config/expand.h"
#include "config/instruction.h"

enum {
    DEFAULT_IDENTICAL_CALLS = 5
};

struct CvTeam {
    CvDocument *document;
    const CvNode *file_root; /* the document's root before the user's settings were merged in */
    const char *gateway_source;
    GArray *agents; /* CvAgentConfig */
};

typedef struct {
    CvTeam *team;
    const char *const *overrides;
    GPtrArray *agent_names;
    CvDiagnostics *diagnostics;
} Loader;

static const CvPosition model_flag = {.source = "--model"};

const CvNode *cv_team_get(const CvTeam *team, const char *key)
{
    return cv_node_get(cv_document_root(team->document), key);
}

const CvNode *cv_team_get_map(const CvTeam *team, const char *key)
{
    const CvNode *node = cv_team_get(team, key);

    return node && node->kind == CV_NODE_MAP ? node : NULL;
}

/* Returns the owned agent of "AGENT=MODEL", or NULL for a plain "MODEL". */
static char *override_agent(const char *override)
{
    size_t length = strcspn(override, "=/");

    return override[length] == '=' ? g_strndup(override, length) : NULL;
}

/* The last model that was given for `agent`, or for all agents if that is NULL; else NULL. */
static const char *find_override(const Loader *loader, const char *agent)
{
    const char *model = NULL;

    for (const char *const *override = loader->overrides; override && *override; override++) {
        g_autofree char *target = override_agent(*override);

        if (g_strcmp0(target, agent) == 0)
            model = target ? *override + strlen(target) + 1 : *override;
    }
    return model;
}

static void check_overrides(Loader *loader)
{
    for (const char *const *override = loader->overrides; override && *override; override++) {
        g_autofree char *target = override_agent(*override);

        if (target && !cv_names_contain(loader->agent_names, target))
            cv_report_unknown(loader->diagnostics, model_flag, "agent", target,
                              loader->agent_names);
    }
}

static void read_agent_model(Loader *loader, CvAgentConfig *agent)
{
    const char *own = find_override(loader, agent->name);
    const char *override = own ? own : find_override(loader, NULL);
    const CvNode *reference = cv_node_get(agent->node, "model");

    if (!override && !reference) {
        cv_report_error(loader->diagnostics, agent->position,
                        "agent '%s' needs a 'model', such as openai/gpt-6.2-sol", agent->name);
        return;
    }
    agent->model = override ? override : cv_node_text(reference);
    agent->model_position = override ? model_flag : reference->position;
}

static GPtrArray *read_sub_agents(Loader *loader, const CvNode *list)
{
    GPtrArray *names = g_ptr_array_new();

    for (size_t i = 0; i < cv_node_count(list); i++) {
        const CvNode *item = cv_node_at(list, i);

        if (!cv_node_text(item) || cv_names_contain(names, item->text))
            continue;
        if (cv_names_contain(loader->agent_names, item->text))
            g_ptr_array_add(names, item->text);
        else if (strpbrk(item->text, "/:"))
            cv_report_lack(loader->diagnostics, item->position, "external agent '%s'", item->text);
        else
            cv_report_unknown(loader->diagnostics, item->position, "agent", item->text,
                              loader->agent_names);
    }
    return names;
}

static char *read_template(Loader *loader, const CvNode *node)
{
    if (!cv_node_text(node))
        return g_strdup("");
    cv_check_template(node->text, node->position, loader->diagnostics);
    return g_strstrip(cv_expand_template(node->text));
}

static int read_count(const CvNode *agent, const char *key, int fallback)
{
    double count = cv_node_number(cv_node_get(agent, key), 0);

    return count >= 1 && count <= G_MAXINT ? (int)count : fallback;
}

static void read_model_agent(Loader *loader, const CvNode *node, CvAgentConfig *agent)
{
    const CvNode *toolsets = cv_node_get(node, "toolsets");

    read_agent_model(loader, agent);
    agent->toolsets = toolsets && toolsets->kind == CV_NODE_LIST ? toolsets : NULL;
    agent->max_iterations = read_count(node, "max_iterations", 0);
    agent->max_identical_calls =
        read_count(node, "max_consecutive_tool_calls", DEFAULT_IDENTICAL_CALLS);
}

/* An override for all agents does not apply to a CLI, which may not know that provider. */
static void read_harness_agent(Loader *loader, const CvNode *node, CvAgentConfig *agent)
{
    static const char *const lacking[] = {"max_iterations", "skills"};
    const char *override = find_override(loader, agent->name);

    agent->harness_model = override ? override : cv_node_get_text(agent->harness, "model");
    agent->ignored_toolsets = cv_node_get(node, "toolsets");
    for (size_t i = 0; i < G_N_ELEMENTS(lacking); i++) {
        const CvNode *value = cv_node_get(node, lacking[i]);

        if (value)
            cv_report_lack(loader->diagnostics, value->position, "'%s' of a harness", lacking[i]);
    }
}

static CvAgentConfig read_agent(Loader *loader, const CvNode *key, const CvNode *node)
{
    CvAgentConfig agent = {
        .name = key->text,
        .position = key->position,
        .team = loader->team,
        .node = node,
        .description = read_template(loader, cv_node_get(node, "description")),
        .instruction = cv_instruction_read(node, key->position.source, loader->diagnostics),
        .welcome_message = read_template(loader, cv_node_get(node, "welcome_message")),
        .harness = cv_node_get(node, "harness"),
        .readonly = cv_node_boolean(cv_node_get(node, "readonly"), false),
        .safety = cv_node_get(node, "safety"),
    };

    cv_commands_check(cv_node_get(node, "commands"), loader->agent_names, loader->diagnostics);
    agent.sub_agents = read_sub_agents(loader, cv_node_get(node, "sub_agents"));
    agent.lists_sub_agents = cv_node_count(cv_node_get(node, "sub_agents")) > 0;
    if (agent.harness)
        read_harness_agent(loader, node, &agent);
    else
        read_model_agent(loader, node, &agent);
    return agent;
}

static void clear_agent(void *data)
{
    CvAgentConfig *agent = data;

    g_free(agent->description);
    g_free(agent->instruction);
    g_free(agent->welcome_message);
    g_ptr_array_unref(agent->sub_agents);
}

static void read_agents(Loader *loader)
{
    const CvNode *agents = cv_team_get_map(loader->team, "agents");

    if (agents && cv_node_count(agents) == 0)
        cv_report_error(loader->diagnostics, agents->position, "'agents' needs at least one agent");
    for (size_t i = 0; i < cv_node_count(agents); i++) {
        CvAgentConfig agent = read_agent(loader, cv_node_key_at(agents, i), cv_node_at(agents, i));

        g_array_append_val(loader->team->agents, agent);
    }
}

CvTeam *cv_team_load(const CvTeamSource *source, const char *const *model_overrides,
                     CvDiagnostics *diagnostics)
{
    CvDocument *document = cv_team_source_load(source, diagnostics);

    if (!document)
        return NULL;

    CvTeam *team = g_new(CvTeam, 1);

    *team =
        (CvTeam){.document = document, .agents = g_array_new(FALSE, FALSE, sizeof(CvAgentConfig))};
    g_array_set_clear_func(team->agents, clear_agent);
    team->file_root = cv_document_root(document);
    if (source->user) {
        cv_user_settings_merge(source->user, document);
        team->gateway_source = cv_user_settings_gateway_source(source->user);
    }

    g_autoptr(GPtrArray) agent_names = cv_node_names(cv_team_get_map(team, "agents"));
    Loader loader = {team, model_overrides, agent_names, diagnostics};

    check_overrides(&loader);
    read_agents(&loader);
    return team;
}

size_t cv_team_agent_count(const CvTeam *team)
{
    return team->agents->len;
}

const CvAgentConfig *cv_team_agent_at(const CvTeam *team, size_t index)
{
    return &g_array_index(team->agents, CvAgentConfig, index);
}

const CvAgentConfig *cv_team_find(const CvTeam *team, const char *name)
{
    for (size_t i = 0; i < team->agents->len; i++) {
        if (strcmp(cv_team_agent_at(team, i)->name, name) == 0)
            return cv_team_agent_at(team, i);
    }
    return NULL;
}

const CvAgentConfig *cv_team_root(const CvTeam *team, const char *name, CvDiagnostics *diagnostics)
{
    const CvAgentConfig *agent = cv_team_find(team, name ? name : "root");

    if (agent)
        return agent;
    if (!name)
        return team->agents->len > 0 ? cv_team_agent_at(team, 0) : NULL;

    g_autoptr(GPtrArray) names = cv_node_names(cv_team_get_map(team, "agents"));

    cv_report_unknown(diagnostics, (CvPosition){.source = "--agent"}, "agent", name, names);
    return NULL;
}

void cv_team_free(CvTeam *team)
{
    if (!team)
        return;
    g_array_unref(team->agents);
    cv_document_free(team->document);
    g_free(team);
}

const CvNode *cv_team_document_root(const CvTeam *team)
{
    return team->file_root;
}

const char *cv_team_gateway_source(const CvTeam *team)
{
    return team->gateway_source;
}
