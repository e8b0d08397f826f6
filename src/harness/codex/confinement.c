#include "harness/codex/confinement.h"

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "harness/calls.h"
#include "harness/keys.h"
#include "harness/launch.h"
#include "harness/settings.h"
#include "policy/glob.h"

enum {
    MAX_RULES_BYTES = 16 * 1024 * 1024,
    /* These are Codex's own bounds. */
    MIN_POLL_MS = 5000,
    MAX_POLL_MS = 300000,
};

static const char *const disabled_features[] = {
    /* These features run programs, write files or reach services without asking. */
    "apps",
    "artifact",
    "browser_use",
    "computer_use",
    "config_tools",
    "hooks",
    "image_generation",
    "multi_env_copy_file",
    "plugins",
    "skill_mcp_dependency_install",
    "tool_suggest",
    /* Codex does not ask about what is typed into a terminal. Other commands have no input. */
    "unified_exec_tty",
    /* These work outside the turn, and their tokens would go uncounted. */
    "goals",
    "memories",
    "multi_agent_v2",
    /* With this, a steering message drops the reply in flight, and its tokens with it. */
    "instant_interrupt",
    /* This runs the user's profile, and gives each command the keys that it exports. */
    "shell_snapshot",
    /* This one would hide a server that is down. */
    "unbounded_connection_retries",
};

/* A rule allows unless it says otherwise before the next rule begins. */
static const char allowing_rule[] =
    "\\bprefix_rule\\b(?!(?:(?!_rule\\b).)*?\\bdecision\\s*=\\s*[\"'](?:prompt|forbidden))";

static bool any_names(const GPtrArray *rules, const char *tool)
{
    for (guint i = 0; i < rules->len; i++) {
        const CvRule *rule = rules->pdata[i];

        if (cv_glob_matches(rule->tool, tool))
            return true;
    }
    return false;
}

/* Whether `tool` would be allowed whatever its arguments, so that nothing is lost by not asking. */
static bool is_always_allowed(const CvHarnessJob *job, const char *tool)
{
    /* Only a rule for every command covers a substitution. */
    g_autoptr(json_t) call = cv_call_new(tool, json_pack("{ss}", "cmd", "$(anything)"));
    CvAction action = cv_call_action(call, job->directory);

    if (job->is_readonly && action.access != CV_ACCESS_READ)
        return false;
    if (any_names(cv_policy_rules(job->policy, CV_VERDICT_DENY), tool))
        return false;
    return cv_policy_decide(job->policy, &action).verdict == CV_VERDICT_ALLOW;
}

static bool check_rules_file(const char *path, GError **error)
{
    g_autoptr(GString) content = cv_file_read(path, MAX_RULES_BYTES, error);

    if (!content)
        return false;

    g_auto(GStrv) pieces = g_regex_split_simple("#[^\\n]*", content->str, G_REGEX_RAW, 0);
    g_autofree char *code = g_strjoinv("", pieces);

    if (!g_regex_match_simple(allowing_rule, code, G_REGEX_RAW | G_REGEX_DOTALL, 0))
        return true;
    return cv_fail(error,
                   "Codex would run the commands that %s allows without asking covey. Move that "
                   "file away, or allow every command: pass --allow shell, with no deny "
                   "rule for shell and an agent that is not readonly",
                   path);
}

static bool check_rules(const char *settings_directory, GError **error)
{
    g_autofree char *directory = g_build_filename(settings_directory, "rules", NULL);
    g_autoptr(GPtrArray) paths = cv_file_list(directory);

    for (guint i = 0; i < paths->len; i++) {
        if (g_str_has_suffix(paths->pdata[i], ".rules") &&
            !check_rules_file(paths->pdata[i], error))
            return false;
    }
    return true;
}

const char *cv_codex_api_key(void)
{
    const char *key = g_getenv("CODEX_API_KEY");

    return key && *key ? key : NULL;
}

static void grant_keys(CvLaunch *launch, const char *home)
{
    g_autofree char *path = g_build_filename(home, "auth.json", NULL);
    g_autoptr(json_t) saved = cv_settings_read(path);

    cv_launch_grant_keys(launch, "openai");
    cv_launch_grant_keys(launch, "codex");
    cv_launch_grant_keys(launch, "amazon-bedrock");
    cv_launch_grant_keys_named_in(launch, home, "config.toml");
    cv_launch_grant_keys_named_in(launch, "/etc/codex", "config.toml");
    /* Unlike OPENAI_API_KEY, this variable can only be meant for Codex. */
    if (cv_codex_api_key() && json_is_object(json_object_get(saved, "tokens")))
        cv_launch_note(launch, "it is billed to CODEX_API_KEY and not to your subscription, as "
                               "that variable is set");
}

uint64_t cv_codex_longest_poll_ms(const CvHarnessJob *job)
{
    return CLAMP(job->idle_timeout_ms, MIN_POLL_MS, MAX_POLL_MS);
}

bool cv_codex_prepare(const CvHarnessJob *job, CvLaunch *launch, GError **error)
{
    g_autofree char *home = cv_launch_settings_folder(launch, "CODEX_HOME", "~/.codex");

    grant_keys(launch, home);
    /* Codex colours its log even in a pipe, and the end of that log goes into error messages. */
    cv_launch_set_variable(launch, "NO_COLOR", "1");
    cv_launch_add(launch, "app-server", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(disabled_features); i++)
        cv_launch_add_option(launch, "--disable", disabled_features[i]);
    /* Only this mode allows a file wherever it lies. */
    if (cv_policy_safety(job->policy) != CV_SAFETY_AUTONOMOUS ||
        !is_always_allowed(job, "read_file"))
        cv_launch_add_option(launch, "--disable", "view_image");
    if (cv_codex_api_key())
        cv_launch_add_option(launch, "--config", "cli_auth_credentials_store=\"ephemeral\"");

    /* The app server has no way to ignore these rules. */
    return is_always_allowed(job, "shell") ||
           (check_rules(home, error) && check_rules("/etc/codex", error));
}

/* Settings are merged, so an empty table of servers would remove none. */
static void disable_servers(json_t *overrides, const json_t *layer)
{
    json_t *servers = json_object_get(json_object_get(layer, "config"), "mcp_servers");
    const char *name = NULL;
    json_t *server = NULL;

    json_object_foreach (servers, name, server) {
        json_object_set_new(json_object_get(overrides, "mcp_servers"), name,
                            json_pack("{sb}", "enabled", false));
    }
}

/* This is done only when needed, because Codex also ignores a distrusted project's AGENTS.md. */
static void distrust_project(json_t *overrides, const char *settings_directory)
{
    g_autofree char *project = g_path_get_dirname(settings_directory);

    json_object_set_new(json_object_get(overrides, "projects"), project,
                        json_pack("{ss}", "trust_level", "untrusted"));
}

/* Deferred tools would be hidden until the model searched for them. */
static void add_task_tools(json_t *overrides, const CvHarnessJob *job)
{
    json_object_set_new(json_object_get(overrides, "mcp_servers"), CV_TASK_TOOL_SERVER,
                        json_pack("{ss so sb sb ss s[s] si}", "command", job->task_tools[0], "args",
                                  cv_harness_job_server_words(job, 1), "enabled", true, "required",
                                  true, "default_tools_approval_mode", "approve", "omit_tools_from",
                                  "deferred", "tool_timeout_sec", CV_TASK_TOOL_TIMEOUT_MS / 1000));
}

/* This list replaces the user's own list, so it starts with the user's entries. */
static void keep_keys_from_commands(json_t *overrides, const json_t *config)
{
    const json_t *theirs = json_object_get(config, "shell_environment_policy");
    g_auto(GStrv) keys = cv_environment_withheld();
    json_t *names = json_array();

    json_array_extend(names, json_object_get(theirs, "exclude"));
    for (char **key = keys; *key; key++) {
        if (g_getenv(*key))
            json_array_append_new(names, cv_json_text(*key));
    }
    json_object_set_new(overrides, "shell_environment_policy.exclude", names);
    /* The user's profile could export the keys again. */
    json_object_set_new(overrides, "allow_login_shell", json_false());
}

json_t *cv_codex_overrides(const CvHarnessJob *job, const json_t *settings)
{
    const json_t *layers = json_object_get(settings, "layers");
    json_t *overrides =
        json_pack("{sb s[] s{} s{}}", "agents.enabled", false, "notify", "mcp_servers", "projects");

    json_object_set_new(overrides, "background_terminal_max_timeout",
                        json_integer((json_int_t)cv_codex_longest_poll_ms(job)));
    keep_keys_from_commands(overrides, json_object_get(settings, "config"));
    if (!cv_harness_job_is_unbound(job))
        json_object_set_new(overrides, "project_doc_max_bytes", json_integer(0));
    if (!is_always_allowed(job, "web_search"))
        cv_json_set_text(overrides, "web_search", "disabled");
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *layer = json_array_get(layers, i);
        const char *folder = cv_json_get_text(json_object_get(layer, "name"), "dotCodexFolder");

        if (cv_json_get_text(layer, "disabledReason"))
            continue;
        if (folder)
            distrust_project(overrides, folder);
        else
            disable_servers(overrides, layer);
    }
    if (job->task_tools)
        add_task_tools(overrides, job);
    return overrides;
}
