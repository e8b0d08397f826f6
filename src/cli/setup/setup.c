#include "cli/setup/setup.h"

#include "base/path.h"
#include "cli/setup/catalog.h"
#include "cli/setup/rules.h"
#include "cli/setup/scope.h"
#include "config/dotenv.h"
#include "runtime/task/spending.h"
#include "tools/mcp/keys.h"

static char *resolve_directory(const char *written, CvDiagnostics *diagnostics)
{
    g_autofree char *present = g_get_current_dir();
    char *directory = cv_path_resolve(present, written ? written : ".", NULL);

    if (directory && g_file_test(directory, G_FILE_TEST_IS_DIR))
        return directory;
    cv_report_error(diagnostics, (CvPosition){.source = "--working-dir"}, "%s is not a directory",
                    written ? written : present);
    g_free(directory);
    return g_steal_pointer(&present);
}

/* A user who approves everything in Docker Agent has not chosen to approve everything in covey. */
static const char *read_user_mode(const CvUserSettings *user, CvDiagnostics *diagnostics)
{
    const CvNode *mode = cv_user_settings_get(user, "safety");
    const CvNode *yolo = cv_user_settings_get(user, "YOLO");

    if (mode ? g_strcmp0(cv_node_text(mode), "autonomous") != 0 : !cv_node_boolean(yolo, false))
        return cv_node_text(mode);
    cv_report_warning(diagnostics, (mode ? mode : yolo)->position,
                      "covey does not take this mode from Docker Agent's settings; give --yolo");
    return NULL;
}

static CvSafety choose_safety(const char *flag, const CvSetup *setup, const CvAgentConfig *root,
                              CvDiagnostics *diagnostics)
{
    static const CvShape mode = {.kind = CV_SHAPE_CHOICE, .choices = cv_safety_names};
    CvNode value = {.kind = CV_NODE_SCALAR, .position.source = "--safety", .text = (char *)flag};

    if (g_strcmp0(flag, "default") == 0)
        return CV_SAFETY_DEFAULT;
    if (flag) {
        cv_schema_check(&value, &mode, "safety mode", diagnostics);
        return cv_safety_from_name(flag);
    }

    const char *users = read_user_mode(setup->user, diagnostics);

    if (users)
        return cv_safety_from_name(users);
    if (root && root->safety)
        return cv_safety_from_name(cv_node_text(root->safety));
    return cv_safety_from_name(cv_node_get_text(cv_team_get(setup->team, "runtime"), "safety"));
}

static void warn_of_unused_modes(const CvTeam *team, const CvAgentConfig *root, CvSafety mode,
                                 CvDiagnostics *diagnostics)
{
    for (size_t i = 0; i < cv_team_agent_count(team); i++) {
        const CvAgentConfig *agent = cv_team_agent_at(team, i);

        if (agent != root && agent->safety &&
            cv_safety_from_name(cv_node_text(agent->safety)) != mode)
            cv_report_warning(diagnostics, agent->safety->position,
                              "this applies only when '%s' is the root; as a task it has the "
                              "session's mode",
                              agent->name);
    }
}

/* The user did not choose the built-in cost limit, so it must not refuse a model with no price. */
static CvLimits choose_limits(const char *path, CvLimits flags, const CvTeam *team)
{
    CvLimits file = cv_limits_read(cv_team_get(team, "budget"));

    return (CvLimits){flags.cost > 0 ? flags.cost : file.cost,
                      flags.tokens > 0 ? flags.tokens : file.tokens,
                      flags.time_ms > 0 ? flags.time_ms : file.time_ms,
                      .allows_unpriced = !path && flags.cost <= 0};
}

void cv_setup_read_env_files(char *const *paths, CvDiagnostics *diagnostics)
{
    for (; paths && *paths; paths++)
        cv_dotenv_load(*paths, diagnostics);
    cv_user_settings_read_env(diagnostics);
}

void cv_setup_load(CvSetup *setup, const char *path, const CvFlags *flags,
                   CvDiagnostics *diagnostics)
{
    setup->user = cv_user_settings_load(diagnostics);

    CvTeamSource source = {path, (const char *const *)flags->flavors,
                           (const char *const *)flags->prompt_files, setup->user};

    setup->directory = resolve_directory(flags->directory, diagnostics);
    setup->team = cv_team_load(&source, (const char *const *)flags->models, diagnostics);
    if (!setup->team)
        return;

    const CvAgentConfig *root = cv_team_root(setup->team, flags->agent, diagnostics);

    cv_mcp_check_definitions(setup->team, diagnostics);
    setup->roster = cv_roster_new(setup->team, cv_catalog_toolsets(), diagnostics);
    setup->root = root ? cv_roster_find(setup->roster, root->name) : NULL;
    setup->limits = choose_limits(path, flags->budget, setup->team);
    setup->policy = cv_policy_new(choose_safety(flags->safety, setup, root, diagnostics));
    cv_scope_fill(cv_policy_scope(setup->policy), setup->directory, path, flags->env_files);
    warn_of_unused_modes(setup->team, root, cv_policy_safety(setup->policy), diagnostics);
    cv_rules_add_from_user(setup->policy, setup->user, setup->directory, diagnostics);
    cv_rules_add_from_team(setup->policy, setup->team, setup->directory, diagnostics);
    cv_rules_add_from_flag(setup->policy, setup->team, CV_VERDICT_ALLOW, flags->allow,
                           setup->directory, diagnostics);
    cv_rules_add_from_flag(setup->policy, setup->team, CV_VERDICT_DENY, flags->deny,
                           setup->directory, diagnostics);
}

static bool has_cost_limit(const CvSetup *setup, const CvAgentConfig *agent)
{
    const CvNode *budgets = cv_team_get(setup->team, "budgets");
    g_autoptr(GPtrArray) names = cv_node_names(cv_node_get(agent->node, "budgets"));

    for (guint i = 0; i < names->len; i++) {
        if (cv_limits_read(cv_node_get(budgets, names->pdata[i])).cost > 0)
            return true;
    }
    return cv_limits_need_prices(setup->limits);
}

static void check_prices(const CvSetup *setup, CvDiagnostics *diagnostics)
{
    for (size_t i = 0; i < cv_team_agent_count(setup->team); i++) {
        const CvAgentConfig *config = cv_team_agent_at(setup->team, i);
        const CvAgent *agent = cv_roster_find(setup->roster, config->name);
        const CvModel *model = agent->is_prepared && agent->fallback_chain
                                   ? cv_fallback_chain_usual(agent->fallback_chain)
                                   : NULL;

        if (model && !model->is_priced && has_cost_limit(setup, config)) {
            g_autoptr(GError) error = cv_unpriced_error(model->label);

            cv_report_error(diagnostics, config->model_position, "%s", error->message);
        }
    }
}

static void complete_scope(const CvSetup *setup)
{
    CvScope *scope = cv_policy_scope(setup->policy);

    cv_scope_add_git_settings(scope);
    for (size_t i = 0; i < cv_team_agent_count(setup->team); i++) {
        const CvAgentConfig *config = cv_team_agent_at(setup->team, i);

        cv_scope_add_hook_scripts(scope, setup->directory, config->node);
        cv_scope_add_skills(scope, cv_roster_find(setup->roster, config->name));
    }
}

void cv_setup_prepare(CvSetup *setup, CvDiagnostics *diagnostics)
{
    setup->secrets = cv_secrets_new();
    cv_roster_prepare(setup->roster, setup->root->config->name, setup->directory, setup->policy,
                      setup->secrets, diagnostics);
    for (size_t i = 0; setup->needs_every_agent && i < cv_team_agent_count(setup->team); i++)
        cv_roster_prepare(setup->roster, cv_team_agent_at(setup->team, i)->name, setup->directory,
                          setup->policy, setup->secrets, diagnostics);
    if (cv_diagnostics_error_count(diagnostics) > 0)
        return;
    check_prices(setup, diagnostics);
    complete_scope(setup);
}

void cv_setup_prepare_some(CvSetup *setup, const GPtrArray *names, CvDiagnostics *diagnostics)
{
    setup->secrets = cv_secrets_new();

    CvToolsetSetup tools = {
        .directory = setup->directory, .policy = setup->policy, .secrets = setup->secrets};

    cv_roster_prepare_some(setup->roster, names, tools, diagnostics);
    if (cv_diagnostics_error_count(diagnostics) == 0)
        complete_scope(setup);
}

void cv_setup_clear(CvSetup *setup)
{
    cv_dispatcher_free(setup->dispatcher);
    g_clear_pointer(&setup->secrets, cv_secrets_free);
    cv_policy_free(setup->policy);
    cv_roster_free(setup->roster);
    cv_team_free(setup->team);
    cv_user_settings_free(setup->user);
    g_free(setup->directory);
}
