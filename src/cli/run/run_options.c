#include "cli/run/run_options.h"

#include <string.h>

#include "base/error.h"
#include "cli/flags.h"
#include "config/team_source.h"
#include "remote/protocol.h"
#include "store/archive.h"
#include "store/session_lookup.h"

enum {
    DEFAULT_MAX_TASKS = 1000,
    DEFAULT_LEASE_MS = 10 * 1000,
};

static const char introduction[] =
    "Usage: covey run [FLAG]... [FILE] [MESSAGE]...\n"
    "\n"
    "Run a team. Each MESSAGE is one turn; '-', or no MESSAGE, reads standard input.\n"
    "With a MESSAGE, piped standard input is attached to it.\n"
    "With no FILE: covey.yaml, else docker-agent.yaml, else the built-in team.\n"
    "A file that covey finds by itself may need 'covey trust' first.\n"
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

GOptionEntry *cv_run_options_flags(CvRunOptions *options)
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
         "Resume a session; -1 is this project's newest", "ID"},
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
        {"max-parallel", 0, 0, CV_FLAG_VALUE, &options->capacity.max_parallel_text,
         "Model requests of tasks at once (default 32)", "N"},
        {"max-harnesses", 0, 0, CV_FLAG_VALUE, &options->capacity.max_harnesses_text,
         "Coding CLIs running at once (default 4)", "N"},
        {"max-commands", 0, 0, CV_FLAG_VALUE, &options->capacity.max_commands_text,
         "Commands and worktree set-ups at once (default 4 per core)", "N"},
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
        {"idle-timeout", 0, 0, CV_FLAG_VALUE, &options->capacity.idle_timeout_text,
         "Give up on a stream silent this long (default 5m)", "TIME"},
        {"fail-on-task-error", 0, 0, G_OPTION_ARG_NONE, &options->fail_on_task_error,
         "Exit 3 if a task failed or any call was denied", NULL},
        {"debug", 'd', 0, G_OPTION_ARG_NONE, &options->debug.is_on,
         "Log each request to a model, and its reply", NULL},
        {"log-file", 0, 0, CV_FLAG_VALUE, &options->debug.path, "Append that log to this file",
         "FILE"},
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
    options->capacity.limits.max_tasks = DEFAULT_MAX_TASKS;
    return cv_capacity_parse(&options->capacity, error) &&
           cv_flag_parse_count("--max-tasks", options->max_tasks_text,
                               &options->capacity.limits.max_tasks, error);
}

/* A lone word counts as a file, so that a misspelt name is an error and not a paid request. A
 * stored session has its file already. */
static bool reads_as_message(const char *operand, const char *session)
{
    if (g_regex_match_simple("\\.(ya?ml|hcl)\\z", operand, G_REGEX_RAW, 0))
        return false;

    g_autofree char *id = session && session[0] != '-'
                              ? cv_session_lookup(session, NULL, CV_LOOKUP_TO_RUN, NULL)
                              : NULL;

    if (session && (!id || cv_archive_has(id)))
        return true;
    return g_regex_match_simple("[ \\t\\n]|^-$|^/[\\w-]+$", operand, G_REGEX_RAW, 0);
}

/* A folder may hold a file called "default" or "What is this?", which the user never meant. */
static void split_operands(CvRunOptions *options)
{
    const char *first = options->operands[0];
    bool may_be_message =
        first && !options->is_serving && reads_as_message(first, options->session);
    bool names_team = first && (!may_be_message || g_file_test(first, G_FILE_TEST_EXISTS));
    bool is_plain_path = first && (g_str_has_prefix(first, "./") || g_path_is_absolute(first));

    options->is_team_found =
        !names_team || (may_be_message && !is_plain_path) || strcmp(first, "default") == 0;
    options->names_team = names_team;
    options->messages = names_team ? options->operands + 1 : options->operands;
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

/* The URL gives way to one without its credentials, since that is stored with the session. */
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

bool cv_run_options_parse_values(CvRunOptions *options, GError **error)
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
    g_autofree GOptionEntry *flags = cv_run_options_flags(options);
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
    /* As a mode it is kept for a resumed session, which a flag with no value is not. */
    if (options->yolo && !options->safety)
        options->safety = g_strdup("autonomous");
    return check_lone_word(options, error) && check_serving(options, error) &&
           cv_run_options_parse_values(options, error);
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
    cv_debug_flags_clear(&options->debug);
    cv_capacity_clear(&options->capacity);
    g_free(options->max_tasks_text);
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
