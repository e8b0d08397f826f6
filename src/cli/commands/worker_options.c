#include "cli/commands/worker_options.h"

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/flags.h"
#include "config/team_source.h"
#include "remote/protocol.h"

static const char introduction[] =
    "Usage: covey worker --queue URL [FLAG]... [FILE]\n"
    "\n"
    "Run the background tasks of sessions that have the same team and the same --queue,\n"
    "with this machine's keys and files. With no FILE: covey.yaml, else docker-agent.yaml,\n"
    "else the built-in team.\n";

static const char closing[] =
    "A task has its session's rules, which those here can only narrow.\n"
    "SIGTERM lets the tasks under way finish. Ctrl+C, or a second signal, hands them back.\n"
    "\n"
    "Example: covey worker --queue nats://127.0.0.1:4333 team.yaml\n";

static GOptionEntry *new_table(CvWorkerFlags *flags)
{
    const GOptionEntry table[] = {
        {"queue", 0, 0, CV_FLAG_VALUE, &flags->queue, "A NATS server that has JetStream", "URL"},
        {"agent", 'a', 0, CV_FLAG_VALUES, &flags->agents, "Run only this agent's tasks; repeats",
         "NAME"},
        {"name", 0, 0, CV_FLAG_VALUE, &flags->name, "What sessions call it (default HOST:PID)",
         "NAME"},
        {"max-parallel", 0, 0, CV_FLAG_VALUE, &flags->capacity.max_parallel_text,
         "Tasks of models at once (default 32)", "N"},
        {"max-harnesses", 0, 0, CV_FLAG_VALUE, &flags->capacity.max_harnesses_text,
         "Coding CLIs running at once (default 4)", "N"},
        {"max-commands", 0, 0, CV_FLAG_VALUE, &flags->capacity.max_commands_text,
         "Commands and worktree set-ups at once (default 4 per core)", "N"},
        {"deny", 0, 0, CV_FLAG_VALUES, &flags->deny, "Refuse the calls that match", "RULE"},
        {"safety", 0, 0, CV_FLAG_VALUE, &flags->safety, "Allow no more than this mode does",
         "MODE"},
        {"allow", 0, 0, CV_FLAG_VALUES, &flags->allow, "Allow no more than the mode and these",
         "RULE"},
        {"model", 0, 0, CV_FLAG_VALUES, &flags->models,
         "Use provider/model for one agent, or for all", "[AGENT=]MODEL"},
        {"flavor", 0, 0, CV_FLAG_VALUES, &flags->flavors, "Apply a patch from the file's 'flavors'",
         "NAME"},
        {"prompt-file", 0, 0, CV_FLAG_VALUES, &flags->prompt_files,
         "Add it to every agent's instruction", "FILE"},
        {"working-dir", 0, 0, CV_FLAG_VALUE, &flags->directory, "Where tools run", "DIR"},
        {"env-from-file", 0, 0, CV_FLAG_VALUES, &flags->env_files,
         "Read NAME=value lines, such as API keys", "FILE"},
        {"idle-timeout", 0, 0, CV_FLAG_VALUE, &flags->capacity.idle_timeout_text,
         "Give up on a stream silent this long (default 5m)", "TIME"},
        {"debug", 'd', 0, G_OPTION_ARG_NONE, &flags->debug.is_on,
         "Log each request to a model, and its reply", NULL},
        {"log-file", 0, 0, CV_FLAG_VALUE, &flags->debug.path, "Append that log to this file",
         "FILE"},
        G_OPTION_ENTRY_NULL,
    };

    return g_memdup2(table, sizeof table);
}

static void choose_name(CvWorkerFlags *flags)
{
    g_autofree char *given = flags->name;
    g_autofree char *usual = g_strdup_printf("%s:%d", g_get_host_name(), (int)getpid());

    flags->name =
        cv_text_one_line(cv_text_is_blank(given) ? usual : given, CV_WORKER_NAME_CHARACTERS);
}

bool cv_worker_flags_parse(CvWorkerFlags *flags, char **arguments, GError **error)
{
    g_autofree GOptionEntry *table = new_table(flags);

    flags->operands = cv_flags_parse(arguments, (CvSyntax){introduction, table, closing}, error);
    if (!flags->operands)
        return false;
    if (!flags->queue)
        return cv_fail(error, "give the queue to take tasks from: --queue nats://HOST:PORT");
    if (g_strv_length(flags->operands) > 1)
        return cv_fail(error, "give one team file and no message; the tasks come from the queue");
    flags->path = flags->operands[0] ? flags->operands[0] : cv_team_source_find();
    flags->address = cv_queue_address_parse(flags->queue, error);
    choose_name(flags);
    return flags->address && cv_capacity_parse(&flags->capacity, error);
}

void cv_worker_flags_clear(CvWorkerFlags *flags)
{
    g_free(flags->queue);
    g_free(flags->name);
    g_free(flags->safety);
    g_free(flags->directory);
    cv_debug_flags_clear(&flags->debug);
    cv_capacity_clear(&flags->capacity);
    g_strfreev(flags->agents);
    g_strfreev(flags->flavors);
    g_strfreev(flags->prompt_files);
    g_strfreev(flags->models);
    g_strfreev(flags->env_files);
    g_strfreev(flags->allow);
    g_strfreev(flags->deny);
    g_strfreev(flags->operands);
    cv_queue_address_free(flags->address);
}
