#include "cli/run_options.h"

#include <string.h>

#include "base/error.h"
#include "cli/flags.h"
#include "config/team_source.h"
#include "remote/protocol.h"
#include "store/archive.h"

enum {
    DEFAULT_MAX_TASKS = 1000,
    DEFAULT_LEASE_MS = 10 * 1000,
};

static const char introduction[] =
    "Usage: covey run [FLAG]... [FILE] [MESSAGE]...\n"
    "\n"
    "Run a team. Each MESSAGE is one turn; '-', or no MESSAGE, reads standard input.\n"
    "With no FILE: covey.yaml, else docker-agent.yaml, else the built-in team.\n"
    "The root's answer goes to standard output, and progress to standard error.\n";

static const char closing[] =
    "A RULE is TOOL or TOOL:ARGUMENT=PATTERN, such as 'shell:cmd=git log*' or\n"
    "'write_file:path=docs/*'. Flags that take a RULE, a MODEL or a FILE repeat, as\n"
    "does --flavor.\n"
    "\n"
    "Exit code: 0; 1 for an error in the command, the file or the root agent;\n"
    "3 for --fail-on-task-error or --each; 130 after Ctrl+C.\n";

static const char serving_introduction[] =
    "Usage: covey serve mcp [FLAG]... [FILE]\n"
    "\n"
    "Offer a team to an MCP host: the task tools, and one blocking tool for each agent.\n"
    "The host takes the root's place. No one is asked to approve a call, so allow what\n"
    "the agents need. With no FILE: covey.yaml, else docker-agent.yaml.\n";

static const char serving_closing[] =
    "With --http, a host must send the bearer token in COVEY_MCP_TOKEN. If that is not\n"
    "set, covey makes one and prints it.\n"
    "\n"
    "Example: claude mcp add covey -- covey serve mcp \"$PWD/team.yaml\"\n";

static bool is_offered(const GOptionEntry *flag, bool is_serving)
{
    static const char *const of_serve[] = {"http", "listen", "tool-name", NULL};
    static const char *const of_run[] = {"exec",
                                         "json",
                                         "last",
                                         "detach",
                                         "attach",
                                         "each",
                                         "background-approvals",
                                         "fail-on-task-error",
                                         NULL};

    return !flag->long_name || !g_strv_contains(is_serving ? of_run : of_serve, flag->long_name);
}

static GOptionEntry *select_flags(const GOptionEntry *flags, size_t count, bool is_serving)
{
    GArray *offered = g_array_new(FALSE, FALSE, sizeof *flags);

    for (size_t i = 0; i < count; i++) {
        if (is_offered(&flags[i], is_serving))
            g_array_append_val(offered, flags[i]);
    }
    return (GOptionEntry *)g_array_free(offered, FALSE);
}

static GOptionEntry *new_flags(CvRunOptions *options)
{
    const GOptionEntry flags[] = {
        {"exec", 0, 0, G_OPTION_ARG_NONE, &options->exec, "Run headless: answer, then exit", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print one JSON event per line", NULL},
        {"last", 0, 0, G_OPTION_ARG_NONE, &options->last, "Print only the final answer", NULL},
        {"http", 0, 0, G_OPTION_ARG_NONE, &options->http, "Serve over HTTP, and not stdio", NULL},
        {"listen", 'l', 0, CV_FLAG_VALUE, &options->listen,
         "A loopback address (default 127.0.0.1:8081)", "HOST:PORT"},
        {"tool-name", 0, 0, CV_FLAG_VALUE, &options->tool_name,
         "With --agent: the name of its tool", "NAME"},
        {"agent", 'a', 0, CV_FLAG_VALUE, &options->agent,
         options->is_serving ? "Offer just this agent and its sub-agents"
                             : "The agent to run as the root",
         "NAME"},
        {"model", 0, 0, CV_FLAG_VALUES, &options->models,
         "Use provider/model for one agent, or for all", "[AGENT=]MODEL"},
        {"session", 0, 0, CV_FLAG_VALUE, &options->session,
         "Resume a stored session; -1 is the newest", "ID"},
        {"retry-failed", 0, 0, G_OPTION_ARG_NONE, &options->retry_failed,
         "With --session: go on after an outage or a limit", NULL},
        {"detach", 0, 0, G_OPTION_ARG_NONE, &options->detach,
         "Run in the background, and print the session's ID", NULL},
        {"flavor", 0, 0, CV_FLAG_VALUES, &options->flavors,
         "Apply a patch from the file's 'flavors'", "NAME"},
        {"prompt-file", 0, 0, CV_FLAG_VALUES, &options->prompt_files,
         "Add it to every agent's instruction", "FILE"},
        {"attach", 0, 0, CV_FLAG_VALUES, &options->attachments,
         "Add a text file to the first message", "FILE"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &options->dry_run,
         "Load the team and look for its keys, then exit", NULL},
        {"working-dir", 0, 0, CV_FLAG_VALUE, &options->directory, "Where tools run", "DIR"},
        {"env-from-file", 0, 0, CV_FLAG_VALUES, &options->env_files,
         "Read NAME=value lines, such as API keys", "FILE"},
        {"allow", 0, 0, CV_FLAG_VALUES, &options->allow, "Approve the calls that match", "RULE"},
        {"deny", 0, 0, CV_FLAG_VALUES, &options->deny, "Refuse them, even with --yolo", "RULE"},
        {"yolo", 0, 0, G_OPTION_ARG_NONE, &options->yolo, "Approve all that no rule denies", NULL},
        {"safety", 0, 0, CV_FLAG_VALUE, &options->safety,
         "default, strict, balanced, restricted or autonomous", "MODE"},
        {"max-parallel", 0, 0, CV_FLAG_VALUE, &options->max_parallel_text,
         "Model requests of tasks at once (default 32)", "N"},
        {"max-harnesses", 0, 0, CV_FLAG_VALUE, &options->max_harnesses_text,
         "Coding CLIs running at once (default 4)", "N"},
        {"max-tasks", 0, 0, CV_FLAG_VALUE, &options->max_tasks_text,
         "Tasks that the session may start (default 1000)", "N"},
        {"max-cost", 0, 0, CV_FLAG_VALUE, &options->max_cost_text,
         "The most that the session may cost", "USD"},
        {"max-tokens", 0, 0, CV_FLAG_VALUE, &options->max_tokens_text,
         "The most input and output that it may use", "N"},
        {"max-time", 0, 0, CV_FLAG_VALUE, &options->max_time_text, "The longest that it may work",
         "TIME"},
        {"each", 0, 0, CV_FLAG_VALUE, &options->each,
         "Run one task a line, put in place of {} in MESSAGE", "FILE"},
        {"queue", 0, 0, CV_FLAG_VALUE, &options->queue,
         "Send background tasks to workers, through NATS", "URL"},
        {"lease", 0, 0, CV_FLAG_VALUE, &options->lease_text,
         "How long a worker may be silent (default 10s)", "TIME"},
        {"background-approvals", 0, 0, CV_FLAG_VALUE, &options->background_approvals,
         "For a task's unapproved call (default deny)", "deny|ask"},
        {"idle-timeout", 0, 0, CV_FLAG_VALUE, &options->idle_timeout_text,
         "Give up on a stream silent this long (default 5m)", "TIME"},
        {"fail-on-task-error", 0, 0, G_OPTION_ARG_NONE, &options->fail_on_task_error,
         "Exit 3 if a task failed or had a call denied", NULL},
        G_OPTION_ENTRY_NULL,
    };

    return select_flags(flags, G_N_ELEMENTS(flags), options->is_serving);
}

static bool parse_amount(const char *flag, const char *text, double maximum, double *amount,
                         GError **error)
{
    CvNode node = {.kind = CV_NODE_SCALAR, .text = (char *)text};

    return !text || (cv_node_to_number(&node, amount) && *amount > 0 && *amount <= maximum) ||
           cv_fail(error, "%s must be a number above 0 and at most %.0f, not '%s'", flag, maximum,
                   text);
}

static bool parse_budget(CvRunOptions *options, GError **error)
{
    CvLimits *limits = &options->limits;

    return parse_amount("--max-cost", options->max_cost_text, CV_MAX_COST, &limits->cost, error) &&
           parse_amount("--max-tokens", options->max_tokens_text, CV_MAX_TOKENS, &limits->tokens,
                        error) &&
           cv_flag_parse_time("--max-time", options->max_time_text, &limits->time_ms, error);
}

static bool parse_approvals(CvRunOptions *options, GError **error)
{
    const char *text = options->background_approvals;

    options->asks_for_tasks = g_strcmp0(text, "ask") == 0;
    return !text || options->asks_for_tasks || strcmp(text, "deny") == 0 ||
           cv_fail(error, "--background-approvals must be deny or ask, not '%s'", text);
}

static bool parse_limits(CvRunOptions *options, GError **error)
{
    options->max_parallel = CV_DEFAULT_MAX_PARALLEL;
    options->max_harnesses = CV_DEFAULT_MAX_HARNESSES;
    options->max_tasks = DEFAULT_MAX_TASKS;
    options->idle_timeout_ms = CV_DEFAULT_IDLE_TIMEOUT_MS;
    return cv_flag_parse_time("--idle-timeout", options->idle_timeout_text,
                              &options->idle_timeout_ms, error) &&
           cv_flag_parse_count("--max-parallel", options->max_parallel_text, &options->max_parallel,
                               error) &&
           cv_flag_parse_count("--max-harnesses", options->max_harnesses_text,
                               &options->max_harnesses, error) &&
           cv_flag_parse_count("--max-tasks", options->max_tasks_text, &options->max_tasks, error);
}

/* A lone word counts as a file, so that a misspelt name is an error and not a paid request. A
 * stored session has its file already. */
static bool is_message(const char *operand, const char *session)
{
    if (g_file_test(operand, G_FILE_TEST_EXISTS) ||
        g_regex_match_simple("\\.(ya?ml|hcl)\\z", operand, G_REGEX_RAW, 0))
        return false;
    if (session && (session[0] == '-' || cv_archive_has(session)))
        return true;
    return g_regex_match_simple("[ \\t\\n]|^-$|^/[\\w-]+$", operand, G_REGEX_RAW, 0);
}

static void split_operands(CvRunOptions *options)
{
    const char *first = options->operands[0];
    bool names_team = first && (options->is_serving || !is_message(first, options->session));

    options->names_team = names_team;
    options->messages = options->operands + names_team;
    if (!names_team)
        options->path = cv_team_source_find();
    else if (strcmp(first, "default") != 0 || g_file_test(first, G_FILE_TEST_IS_REGULAR))
        options->path = first;
}

/* A word with nothing after it may as well have been meant as a message. */
static bool check_lone_word(const CvRunOptions *options, GError **error)
{
    const char *word = options->path;

    if (!options->names_team || !word || options->is_serving || *options->messages ||
        strpbrk(word, "./") || g_file_test(word, G_FILE_TEST_EXISTS))
        return true;

    const char *team = cv_team_source_find();

    return cv_fail(error,
                   "there is no team file '%s'; to send one word as a message, put the team "
                   "before it: covey run %s WORD",
                   word, team ? team : "default");
}

/* Only what is left of the URL is ever stored. */
static bool parse_queue(CvRunOptions *options, GError **error)
{
    options->lease_ms = DEFAULT_LEASE_MS;
    if (!cv_flag_parse_time("--lease", options->lease_text, &options->lease_ms, error))
        return false;
    if (options->lease_ms < CV_MIN_LEASE_MS || options->lease_ms > CV_MAX_LEASE_MS)
        return cv_fail(error, "--lease must be from 1s to 1h");
    if (!options->queue || options->address)
        return true;
    options->address = cv_queue_address_parse(options->queue, error);
    g_free(options->queue);
    options->queue = options->address ? g_strdup(options->address->url) : NULL;
    return options->address != NULL;
}

static bool parse_values(CvRunOptions *options, GError **error)
{
    return parse_queue(options, error) && parse_limits(options, error) &&
           parse_budget(options, error) && parse_approvals(options, error);
}

static bool check_serving(const CvRunOptions *options, GError **error)
{
    if (options->is_serving && *options->messages)
        return cv_fail(error, "give one team file and no message; the host sends the messages");
    if (options->listen && !options->http)
        return cv_fail(error, "--listen needs --http");
    return !options->tool_name || options->agent || cv_fail(error, "--tool-name needs --agent");
}

bool cv_run_options_parse(CvRunOptions *options, char **arguments, GError **error)
{
    g_autofree GOptionEntry *flags = new_flags(options);
    CvSyntax syntax = options->is_serving ? (CvSyntax){serving_introduction, flags, serving_closing}
                                          : (CvSyntax){introduction, flags, closing};

    options->operands = cv_flags_parse(arguments, syntax, error);
    if (!options->operands)
        return false;
    split_operands(options);
    if (options->retry_failed && !options->session)
        return cv_fail(error, "--retry-failed needs --session, such as --session -1");
    if (options->detach && (options->last || options->fail_on_task_error))
        return cv_fail(error, "--detach does not wait for the outcome; 'covey tasks wait' does");
    /* So that it is kept like any other mode. */
    if (options->yolo && !options->safety)
        options->safety = g_strdup("autonomous");
    return check_lone_word(options, error) && check_serving(options, error) &&
           parse_values(options, error);
}

/* The rest say how one run is shown, or what it is told. */
static bool is_kept(const GOptionEntry *flag)
{
    static const char *const passing[] = {"session", "attach", "each", "listen", "tool-name", NULL};

    return flag->arg != G_OPTION_ARG_NONE && !g_strv_contains(passing, flag->long_name);
}

/* The name of a scripted model is a path. */
static json_t *save_model(const char *value)
{
    g_auto(GStrv) parts = g_regex_split_simple("^((?:[^=/]*=)?scripted/)", value, G_REGEX_RAW, 0);
    g_autofree char *script =
        g_strv_length(parts) == 3 ? g_canonicalize_filename(parts[2], NULL) : NULL;
    g_autofree char *absolute = script ? g_strconcat(parts[1], script, NULL) : NULL;

    return cv_json_text(absolute ? absolute : value);
}

static json_t *save_value(const GOptionEntry *flag, const char *value)
{
    if (strcmp(flag->long_name, "model") == 0)
        return save_model(value);

    bool is_path = g_strcmp0(flag->arg_description, "FILE") == 0 ||
                   g_strcmp0(flag->arg_description, "DIR") == 0;
    g_autofree char *absolute = is_path ? g_canonicalize_filename(value, NULL) : NULL;

    return cv_json_text(absolute ? absolute : value);
}

json_t *cv_run_options_save(CvRunOptions *options)
{
    g_autofree GOptionEntry *flags = new_flags(options);
    json_t *saved = json_object();

    for (const GOptionEntry *flag = flags; flag->long_name; flag++) {
        char *value = flag->arg == CV_FLAG_VALUE ? *(char **)flag->arg_data : NULL;
        char **values = flag->arg == CV_FLAG_VALUES ? *(char ***)flag->arg_data : NULL;
        g_autoptr(json_t) list = json_array();

        if (value)
            json_array_append_new(list, save_value(flag, value));
        for (; values && *values; values++)
            json_array_append_new(list, save_value(flag, *values));
        if (is_kept(flag) && json_array_size(list) > 0)
            json_object_set(saved, flag->long_name, list);
    }
    return saved;
}

static void inherit_list(char ***given, const json_t *saved)
{
    g_autoptr(GStrvBuilder) joined = g_strv_builder_new();
    g_auto(GStrv) own = *given ? *given : g_new0(char *, 1);

    for (size_t i = 0; i < json_array_size(saved); i++) {
        const char *value = json_string_value(json_array_get(saved, i));

        if (value && !g_strv_contains((const char *const *)own, value))
            g_strv_builder_add(joined, value);
    }
    g_strv_builder_addv(joined, (const char **)own);
    *given = g_strv_builder_end(joined);
}

bool cv_run_options_inherit(CvRunOptions *options, const json_t *saved, GError **error)
{
    g_autofree GOptionEntry *flags = new_flags(options);

    for (const GOptionEntry *flag = flags; flag->long_name; flag++) {
        const json_t *list = is_kept(flag) ? json_object_get(saved, flag->long_name) : NULL;
        char **value = flag->arg_data;

        if (list && flag->arg == CV_FLAG_VALUES)
            inherit_list(flag->arg_data, list);
        else if (list && !*value)
            *value = g_strdup(json_string_value(json_array_get(list, 0)));
    }
    return parse_values(options, error);
}

void cv_run_options_clear(CvRunOptions *options)
{
    g_free(options->safety);
    g_free(options->session);
    g_free(options->listen);
    g_free(options->tool_name);
    g_free(options->token);
    g_free(options->agent);
    g_free(options->directory);
    g_free(options->max_parallel_text);
    g_free(options->max_harnesses_text);
    g_free(options->max_tasks_text);
    g_free(options->idle_timeout_text);
    g_free(options->max_cost_text);
    g_free(options->max_tokens_text);
    g_free(options->max_time_text);
    g_free(options->each);
    g_free(options->queue);
    g_free(options->lease_text);
    cv_queue_address_free(options->address);
    g_free(options->background_approvals);
    g_strfreev(options->flavors);
    g_strfreev(options->prompt_files);
    g_strfreev(options->attachments);
    g_strfreev(options->models);
    g_strfreev(options->env_files);
    g_strfreev(options->allow);
    g_strfreev(options->deny);
    g_strfreev(options->operands);
}
