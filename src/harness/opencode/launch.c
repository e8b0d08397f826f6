#include "harness/opencode/launch.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "harness/gate.h"
#include "harness/keys.h"
#include "harness/launch.h"
#include "harness/opencode/gate.h"
#include "harness/opencode/scripts.h"

static const char config_variable[] = "OPENCODE_CONFIG_CONTENT";

/* The first entry hides sub-agents, skills and the tools of MCP servers and of the user. The next
 * three are not tools; a refusal or a question about them would end the run. The gate turns each
 * "ask" into "allow". The resources of MCP servers go under the permission to read files.
 *
 * An agent's settings are merged key by key, each staying where the user put it, and the last rule
 * that matches wins. "bash *" matches just what "bash" does, but is a new key and so comes last. */
static const char permissions[] =
    "{\"* *\":\"deny\",\"invalid *\":\"allow\",\"doom_loop *\":\"allow\","
    "\"external_directory *\":\"allow\",\"bash *\":\"ask\",\"read *\":\"ask\",\"edit *\":\"ask\","
    "\"grep *\":\"ask\",\"glob *\":\"ask\",\"todowrite *\":\"ask\",\"webfetch *\":\"ask\","
    "\"websearch *\":\"ask\",\"read* *\":{\"mcp:*\":\"deny\"}}";

/* opencode reads its input to the end before it starts, so the gate needs another descriptor. */
static const char redirection[] = "message=$1; shift; exec \"$@\" 3<&0 <\"$message\"";

/* Takes `rules`. opencode swaps an agent that is missing, disabled or a sub-agent for its default
 * one, which may do anything, so this defines an enabled, primary agent. */
static json_t *define_agent(const char *name, json_t *rules)
{
    return json_pack("{s{ss ss sb so}}", name, "name", name, "mode", "primary", "disable", false,
                     "permission", rules);
}

static void add_agent(json_t *config, const char *name, bool is_the_users, json_t *rules)
{
    json_t *agent = define_agent(name, rules);

    if (!is_the_users) {
        json_object_set_new(config, "agent", agent);
        return;
    }
    /* The user may have settings under the older key `mode` too, and those are merged last. Should
     * opencode stop reading that key, the agent is left with the bare denial. */
    json_object_set_new(config, "agent", define_agent(name, json_pack("{ss}", "**", "deny")));
    json_object_set_new(config, "mode", agent);
}

static json_t *list_instructions(const CvHarnessJob *job, CvLaunch *launch, GError **error)
{
    g_autoptr(json_t) paths = json_array();
    /* opencode would find this file by itself if the project's settings were not turned off. */
    g_autofree char *context_file = g_build_filename(job->directory, "AGENTS.md", NULL);

    if (cv_harness_job_is_unbound(job))
        json_array_append_new(paths, cv_json_text(context_file));
    if (cv_text_is_blank(job->instruction))
        return g_steal_pointer(&paths);

    g_autofree char *own = cv_launch_write_file(launch, "instruction.md", job->instruction, error);

    if (!own)
        return NULL;
    json_array_append_new(paths, cv_json_text(own));
    return g_steal_pointer(&paths);
}

static void add_task_tools(json_t *config, json_t *rules, const CvHarnessJob *job)
{
    json_object_set_new(config, "mcp",
                        json_pack("{s{ss so sb si}}", CV_TASK_TOOL_SERVER, "type", "local",
                                  "command", cv_harness_job_server_words(job, 0), "enabled", true,
                                  "timeout", CV_TASK_TOOL_TIMEOUT_MS));
    cv_json_set_text(rules, CV_TASK_TOOL_SERVER "_* *", "allow");
}

static json_t *make_config(const CvHarnessJob *job, const char *agent, CvLaunch *launch,
                           GError **error)
{
    g_autofree char *gate = cv_gate_write(launch, cv_opencode_gate, error);
    g_autofree char *gate_url = gate ? g_filename_to_uri(gate, NULL, error) : NULL;
    json_t *instructions = gate_url ? list_instructions(job, launch, error) : NULL;

    if (!instructions)
        return NULL;

    g_autofree char *bash = g_find_program_in_path("bash");
    json_t *rules = cv_json_object_or_empty(permissions);
    /* The rules read a line as a POSIX shell does. Formatters and language servers would run the
     * project's programs after an edit. */
    json_t *config = json_pack("{so s[s] so sb sb sb}", "instructions", instructions, "plugin",
                               gate_url, "shell", cv_json_text(bash ? bash : "/bin/sh"),
                               "formatter", false, "lsp", false, "snapshot", false);

    if (job->task_tools)
        add_task_tools(config, rules, job);
    add_agent(config, agent, cv_node_get(job->options, "agent") != NULL, rules);
    return config;
}

static json_t *read_user_config(const CvLaunch *launch, GError **error)
{
    const char *text = g_environ_getenv(launch->environment, config_variable);

    if (cv_text_is_blank(text))
        return json_object();

    g_autoptr(json_t) config = cv_json_parse(text, strlen(text), NULL);

    if (json_is_object(config))
        return g_steal_pointer(&config);
    cv_fail(error, "%s must be a JSON object, with no comments or trailing commas",
            config_variable);
    return NULL;
}

static char *dump_replacing(const json_t *value, const char *const replacements[2][2])
{
    GString *text = g_string_new(NULL);

    cv_json_append(text, value);
    for (size_t i = 0; i < 2; i++)
        g_string_replace(text, replacements[i][0], replacements[i][1], 0);
    return g_string_free(text, FALSE);
}

/* opencode expands {env:NAME} and {file:PATH} in the text of its settings. The user's settings may
 * rely on that. In covey's they are part of a name, so they are marked now and escaped later. */
static char *merge_configs(json_t *theirs, const json_t *ours)
{
    g_autofree char *env_mark = g_uuid_string_random();
    g_autofree char *file_mark = g_uuid_string_random();
    const char *const marks[2][2] = {{"{env:", env_mark}, {"{file:", file_mark}};
    const char *const escapes[2][2] = {{env_mark, "\\u007benv:"}, {file_mark, "\\u007bfile:"}};
    g_autofree char *text = dump_replacing(ours, marks);
    g_autoptr(json_t) marked = cv_json_object_or_empty(text);

    json_array_extend(json_object_get(marked, "instructions"),
                      json_object_get(theirs, "instructions"));
    /* The gate comes last, so that it sees each call as the user's plugins have left it. */
    if (json_array_extend(json_object_get(theirs, "plugin"), json_object_get(marked, "plugin")) ==
        0)
        json_object_del(marked, "plugin");
    json_object_update_recursive(theirs, marked);
    return dump_replacing(theirs, escapes);
}

static bool set_config(const CvHarnessJob *job, const char *agent, CvLaunch *launch, GError **error)
{
    g_autoptr(json_t) theirs = read_user_config(launch, error);
    g_autoptr(json_t) ours = theirs ? make_config(job, agent, launch, error) : NULL;

    if (!ours)
        return false;

    g_autofree char *text = merge_configs(theirs, ours);

    cv_launch_set_variable(launch, config_variable, text);
    cv_launch_set_variable(launch, "OPENCODE_DISABLE_PROJECT_CONFIG", "1");
    cv_launch_set_variable(launch, "OPENCODE_PURE", NULL); /* it would disable the gate */
    cv_launch_set_variable(launch, "COVEY_OPENCODE_AGENT", agent);
    return true;
}

static bool redirect_input(const CvHarnessJob *job, CvLaunch *launch, GError **error)
{
    g_autofree char *message = cv_launch_write_file(launch, "message.txt", job->message, error);
    const char *const words[] = {"/bin/sh", "-c", redirection, "sh", message};

    for (int i = 0; message && i < (int)G_N_ELEMENTS(words); i++)
        g_ptr_array_insert(launch->arguments, i, g_strdup(words[i]));
    return message != NULL;
}

static void grant_keys(const CvHarnessJob *job, CvLaunch *launch)
{
    static const char *const files[] = {"config.json", "opencode.json", "opencode.jsonc"};
    g_autofree char *usual = g_build_filename(g_get_user_config_dir(), "opencode", NULL);
    g_autofree char *further =
        cv_launch_settings_folder(launch, "OPENCODE_CONFIG_DIR", "~/.opencode");

    cv_launch_grant_model_keys(launch, job->model);
    cv_launch_grant_named_keys(launch, g_getenv(config_variable));
    if (g_getenv("OPENCODE_CONFIG"))
        cv_launch_grant_keys_named_in(launch, "", g_getenv("OPENCODE_CONFIG"));
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        cv_launch_grant_keys_named_in(launch, usual, files[i]);
        cv_launch_grant_keys_named_in(launch, further, files[i]);
    }
}

/* Before it loads a plugin, opencode waits for npm to install a library that the gate does not
 * need. Without a network, npm's own retries would hold up every turn for over a minute. */
static void shorten_npm_waits(CvLaunch *launch)
{
    static const char *const settings[][2] = {{"npm_config_fetch_retries", "0"},
                                              {"npm_config_fetch_timeout", "20000"}};

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        cv_launch_set_own_variable(launch, settings[i][0], settings[i][1]);
}

bool cv_opencode_prepare(const CvHarnessJob *job, CvLaunch *launch, GError **error)
{
    /* The agent gets a random name, so that no existing settings can apply to it. */
    g_autofree char *random = g_uuid_string_random();
    g_autofree char *new_name = g_strconcat("covey-", random, NULL);
    const char *named = cv_node_get_text(job->options, "agent");
    const char *agent = cv_text_is_blank(named) ? new_name : named;

    grant_keys(job, launch);
    shorten_npm_waits(launch);
    if (!cv_opencode_check_scripts(job, error) || !set_config(job, agent, launch, error))
        return false;
    /* Without a title opencode has a model write one, and does not report the tokens. */
    cv_launch_add(launch, "run", "--format", "json", "--title", "covey", NULL);
    cv_launch_add(launch, "--print-logs", "--log-level", "INFO", NULL);
    cv_launch_add_joined(launch, "--dir", job->directory);
    cv_launch_add_joined(launch, "--agent", agent);
    cv_launch_add_joined(launch, "--model", job->model);
    cv_launch_add_joined(launch, "--variant", cv_node_get_text(job->options, "effort"));
    cv_launch_add_joined(launch, "--session", job->session);
    if (cv_node_boolean(cv_node_get(job->options, "thinking"), false))
        cv_launch_add(launch, "--thinking", NULL);
    return redirect_input(job, launch, error);
}
