#include "harness/claude/launch.h"

#include <string.h>

#include "harness/claude/billing.h"
#include "harness/context_files.h"
#include "harness/keys.h"
#include "harness/launch.h"
#include "harness/settings.h"

const CvContextFilePlaces cv_claude_context_files = {
    .choices = {"CLAUDE.md", "AGENTS.md"},
    .extras = {".claude/CLAUDE.md", ".claude/rules", "CLAUDE.local.md"},
    .user_variable = "CLAUDE_CONFIG_DIR",
    .user_folder = "~/.claude",
    .user_extras = {"rules", "/etc/claude-code/CLAUDE.md"},
    .has_imports = true,
};

/* Each part closes a way around covey: the user's allow rules, hooks that run at start, the
 * sandbox's own approval of commands, and commands embedded in skills. */
static const char forced_settings[] =
    "{\"permissions\":{\"ask\":[\"*\"]},\"disableAllHooks\":true,\"env\":{},"
    "\"sandbox\":{\"autoAllowBashIfSandboxed\":false},\"disableSkillShellExecution\":true}";

/* Leaving these settings out costs a project nothing, since covey's flags override them anyway. */
static const char *const overruled_settings[] = {
    "$schema",
    "disabledMcpjsonServers",
    "enableAllProjectMcpServers",
    "enabledMcpjsonServers",
    "hooks",
    "permissions",
    NULL,
};

/* Sets it in the settings too, as the `env` of the user's settings overrides the environment. */
static void set_variable(CvLaunch *launch, json_t *settings, const char *name, const char *value)
{
    cv_launch_set_variable(launch, name, value);
    cv_json_set_text(json_object_get(settings, "env"), name, value);
}

static void switch_on(CvLaunch *launch, json_t *settings, const char *variable)
{
    set_variable(launch, settings, variable, "1");
}

static void grant_keys(CvLaunch *launch, const char *folder)
{
    cv_launch_grant_keys(launch, "anthropic");
    cv_launch_grant_keys(launch, "claude");
    cv_launch_grant_keys(launch, "amazon-bedrock");
    cv_launch_grant_keys_named_in(launch, folder, "settings.json");
    cv_claude_choose_billing(launch, folder);
}

/* Claude Code runs the script that this variable names before each command. */
static bool keep_keys_from_commands(CvLaunch *launch, json_t *settings, const char *folder,
                                    GError **error)
{
    static const char variable[] = "CLAUDE_ENV_FILE";
    g_autofree char *user_path = g_build_filename(folder, "settings.json", NULL);
    g_autoptr(json_t) user_settings = cv_settings_read(user_path);
    const char *chosen = cv_json_get_text(json_object_get(user_settings, "env"), variable);
    const char *theirs = chosen ? chosen : g_getenv(variable);
    g_autofree char *quoted = g_shell_quote(theirs ? theirs : "");
    g_autofree char *keys = g_strjoinv(" ", (char **)launch->own_names->pdata);
    g_autofree char *script =
        g_strdup_printf("[ ! -f %s ] || . %s\nunset %s %s\n", quoted, quoted, variable, keys);
    g_autofree char *path = cv_launch_write_file(launch, "environment.sh", script, error);

    if (path)
        set_variable(launch, settings, variable, path);
    return path != NULL;
}

/* A project's deny rules can only narrow the policy, so they are passed on. They stay out of
 * covey's own settings, which an invalid rule must not spoil. */
static void pass_on_deny_rules(const CvHarnessJob *job, const char *name, CvLaunch *launch)
{
    g_autofree char *path = g_build_filename(job->directory, name, NULL);
    g_autoptr(json_t) theirs = cv_settings_read(path);
    g_autofree char *lost = cv_settings_find_risk(job->directory, name, overruled_settings);
    const json_t *rules = json_object_get(json_object_get(theirs, "permissions"), "deny");

    for (size_t i = 0; i < json_array_size(rules); i++)
        cv_launch_add_joined(launch, "--disallowedTools",
                             json_string_value(json_array_get(rules, i)));
    if (lost)
        cv_launch_note(launch, "the project's settings were left out, including %s", lost);
}

/* Checking the project's settings once is not enough: Claude Code reads them again whenever they
 * change, and some, such as apiKeyHelper, run commands. */
static void leave_out_project(const CvHarnessJob *job, CvLaunch *launch, json_t *settings)
{
    cv_launch_add(launch, "--setting-sources", "user", NULL);
    switch_on(launch, settings, "CLAUDE_CODE_DISABLE_CLAUDE_MDS");
    pass_on_deny_rules(job, ".claude/settings.json", launch);
    pass_on_deny_rules(job, ".claude/settings.local.json", launch);
}

static char *make_settings(const CvHarnessJob *job, CvLaunch *launch, GError **error)
{
    g_autoptr(json_t) settings = cv_json_object_or_empty(forced_settings);
    g_autofree char *folder = cv_launch_settings_folder(
        launch, cv_claude_context_files.user_variable, cv_claude_context_files.user_folder);

    grant_keys(launch, folder);
    if (!keep_keys_from_commands(launch, settings, folder, error))
        return NULL;
    /* With background tasks, Claude Code keeps running after its result and then gives another. */
    switch_on(launch, settings, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS");
    /* A command is judged as running in the working directory, so a cd must not outlast it. */
    switch_on(launch, settings, "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR");
    /* Without this, a sub-agent's last reply, and so its usage, has no event. */
    switch_on(launch, settings, "CLAUDE_CODE_FORWARD_SUBAGENT_TEXT");
    if (!cv_harness_job_is_unbound(job))
        leave_out_project(job, launch, settings);
    return cv_json_dump(settings);
}

/* Without alwaysLoad, the model would have to search for the tools first. */
static void add_task_tools(const CvHarnessJob *job, CvLaunch *launch)
{
    g_autoptr(json_t) servers =
        json_pack("{s{s{ss so sb si}}}", "mcpServers", CV_TASK_TOOL_SERVER, "command",
                  job->task_tools[0], "args", cv_harness_job_server_words(job, 1), "alwaysLoad",
                  true, "timeout", CV_TASK_TOOL_TIMEOUT_MS);
    g_autofree char *text = cv_json_dump(servers);

    cv_launch_add(launch, "--mcp-config", text, NULL);
}

bool cv_claude_prepare(const CvHarnessJob *job, CvLaunch *launch, GError **error)
{
    g_autofree char *settings = make_settings(job, launch, error);
    const char *model = job->model;

    if (!settings)
        return false;
    if (model && g_str_has_prefix(model, "anthropic/"))
        model += strlen("anthropic/");
    cv_launch_add(launch, "--print", "--verbose", "--include-partial-messages", NULL);
    cv_launch_add(launch, "--input-format", "stream-json", "--output-format", "stream-json", NULL);
    cv_launch_add(launch, "--replay-user-messages", NULL);
    cv_launch_add(launch, "--permission-prompt-tool", "stdio", "--permission-mode", "manual", NULL);
    /* Claude Code offers these two tools only if they are named. It still asks about each call. */
    cv_launch_add(launch, "--allowedTools", "Grep,Glob", NULL);
    if (job->task_tools)
        add_task_tools(job, launch);
    cv_launch_add(launch, "--strict-mcp-config", "--settings", settings, NULL);
    cv_launch_add_option(launch, "--model", model);
    cv_launch_add_option(launch, "--effort", cv_node_get_text(job->options, "effort"));
    cv_launch_add_option(launch, "--resume", job->session);
    return cv_launch_add_file(launch, "--append-system-prompt-file", "instruction.md",
                              job->instruction, error);
}
