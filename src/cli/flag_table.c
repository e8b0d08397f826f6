/* Every flag of every command. A flag has several rows only where its help differs by command. */
#include <string.h>

#include "cli/flag_forms.h"
#include "cli/flags.h"

/* A member whose type does not fit its kind does not compile. */
#define OFFSET(member) offsetof(CvFlags, member)
#define MEMBER(member) ((CvFlags *)NULL)->member
#define SWITCH(member)                                                                             \
    .kind = CV_FLAG_SWITCH, .offset = _Generic(MEMBER(member), bool : OFFSET(member))
#define TEXT(member)                                                                               \
    .kind = CV_FLAG_TEXT, .offset = _Generic(MEMBER(member), char * : OFFSET(member))
#define LIST(member)                                                                               \
    .kind = CV_FLAG_LIST, .offset = _Generic(MEMBER(member), char ** : OFFSET(member))
#define COUNT(member)                                                                              \
    .kind = CV_FLAG_COUNT, .offset = _Generic(MEMBER(member), size_t : OFFSET(member))
#define TIME(member)                                                                               \
    .kind = CV_FLAG_TIME, .offset = _Generic(MEMBER(member), uint64_t : OFFSET(member))
#define AMOUNT(member)                                                                             \
    .kind = CV_FLAG_AMOUNT, .offset = _Generic(MEMBER(member), double : OFFSET(member))

enum {
    RUN = CV_IN_RUN,
    SERVE = CV_IN_SERVE,
    WORKER = CV_IN_WORKER,
    ONCE = false,
    KEPT = true,
};

static const char modes[] = "default|strict|balanced|restricted|autonomous";

static const CvFlag table[] = {
    {"exec", SWITCH(exec), RUN, ONCE, NULL, "Run headless: answer, then exit"},
    {"json", SWITCH(json), RUN, ONCE, NULL, "Print one JSON event per line"},
    {"last", SWITCH(last), RUN, ONCE, NULL, "Print only the final answer"},
    {"http", SWITCH(serve.http), SERVE, ONCE, NULL, "Serve over HTTP, and not stdio"},
    {"listen", TEXT(serve.listen), SERVE, ONCE, "HOST:PORT",
     "A loopback address (default 127.0.0.1:8081)", .short_name = 'l'},
    {"tool-name", TEXT(serve.tool_name), SERVE, ONCE, "NAME", "With --agent: the name of its tool"},
    {"agent", TEXT(agent), RUN, KEPT, "NAME", "The agent to run as the root", .short_name = 'a'},
    {"agent", TEXT(agent), SERVE, KEPT, "NAME", "Offer just this agent and its sub-agents",
     .short_name = 'a'},

    {"queue", TEXT(queue), WORKER, ONCE, "URL", "A NATS server that has JetStream"},
    {"agent", LIST(agents), WORKER, ONCE, "NAME", "Run only this agent's tasks; repeats",
     .short_name = 'a'},
    {"name", TEXT(worker_name), WORKER, ONCE, "NAME", "What sessions call it (default HOST:PID)"},
    {"deny", LIST(deny), WORKER, ONCE, "RULE", "Refuse the calls that match"},
    {"safety", TEXT(safety), WORKER, ONCE, "MODE", "Allow no more than this mode does",
     .choices = modes},
    {"allow", LIST(allow), WORKER, ONCE, "RULE", "Allow no more than the mode and these"},

    {"model", LIST(models), RUN | SERVE | WORKER, KEPT, "[AGENT=]MODEL",
     "Use provider/model for one agent, or for all", .expand = cv_flag_forms_models},
    {"session", TEXT(session), RUN | SERVE, ONCE, "ID",
     "Resume a session; -1 is this project's newest"},
    {"retry-failed", SWITCH(retry_failed), RUN | SERVE, ONCE, NULL,
     "With --session: go on after an outage or a limit"},
    {"detach", SWITCH(detach), RUN, ONCE, NULL,
     "Run in the background, and print the session's ID"},
    {"flavor", LIST(flavors), RUN | SERVE | WORKER, KEPT, "NAME",
     "Apply a patch from the file's 'flavors'"},
    {"prompt-file", LIST(prompt_files), RUN | SERVE | WORKER, KEPT, "FILE",
     "Add it to every agent's instruction", .expand = cv_flag_forms_prompt_file},
    {"attach", LIST(attachments), RUN, ONCE, "FILE", "Add a text file to the first message"},
    {"dry-run", SWITCH(dry_run), RUN | SERVE, ONCE, NULL,
     "Load the team and look for its keys, then exit"},
    {"working-dir", TEXT(directory), RUN | SERVE | WORKER, KEPT, "DIR", "Where tools run"},
    {"env-from-file", LIST(env_files), RUN | SERVE | WORKER, KEPT, "FILE",
     "Read NAME=value lines, such as API keys", .expand = cv_flag_forms_env_files},
    {"allow", LIST(allow), RUN | SERVE, KEPT, "RULE", "Approve the calls that match"},
    {"deny", LIST(deny), RUN | SERVE, KEPT, "RULE", "Refuse them, even with --yolo"},
    /* A session keeps --yolo as the mode that it stands for. */
    {"yolo", SWITCH(yolo), RUN | SERVE, ONCE, NULL, "Approve all that no rule denies"},
    {"safety", TEXT(safety), RUN | SERVE, KEPT, "MODE",
     "default, strict, balanced, restricted or autonomous", .choices = modes},
    {"max-parallel", COUNT(limits.max_parallel), RUN | SERVE, KEPT, "N",
     "Model requests of tasks at once", .default_text = "32"},
    {"max-parallel", COUNT(limits.max_parallel), WORKER, ONCE, "N", "Tasks of models at once",
     .default_text = "32"},
    {"max-harnesses", COUNT(limits.max_harnesses), RUN | SERVE | WORKER, KEPT, "N",
     "Coding CLIs running at once", .default_text = "4"},
    {"max-commands", COUNT(limits.max_commands), RUN | SERVE | WORKER, KEPT, "N",
     "Commands and worktree set-ups at once (default 4 per core)"},
    {"max-tasks", COUNT(limits.max_tasks), RUN | SERVE, KEPT, "N",
     "Tasks that the session may start", .default_text = "1000"},
    {"max-cost", AMOUNT(budget.cost), RUN | SERVE, KEPT, "USD",
     "The most that the session may cost", .maximum = CV_MAX_COST},
    {"max-tokens", AMOUNT(budget.tokens), RUN | SERVE, KEPT, "N",
     "The most input and output that it may use", .maximum = CV_MAX_TOKENS},
    {"max-time", TIME(budget.time_ms), RUN | SERVE, KEPT, "TIME", "The longest that it may work"},
    {"each", TEXT(each), RUN, ONCE, "FILE", "Run one task a line, put in place of {} in MESSAGE"},
    {"queue", TEXT(queue), RUN | SERVE, KEPT, "URL",
     "Send background tasks to workers, through NATS"},
    {"lease", TIME(lease_ms), RUN | SERVE, KEPT, "TIME",
     "How long a worker may be silent (default 10s)"},
    {"background-approvals", TEXT(background_approvals), RUN, KEPT, "deny|ask",
     "For a task's unapproved call (default deny)", .choices = "deny|ask"},
    {"idle-timeout", TIME(limits.idle_timeout_ms), RUN | SERVE | WORKER, KEPT, "TIME",
     "Give up on a stream silent this long", .default_text = "5m"},
    {"fail-on-task-error", SWITCH(fail_on_task_error), RUN, ONCE, NULL,
     "Exit 3 if a task failed or any call was denied"},
    {"debug", SWITCH(debug), RUN | SERVE | WORKER, ONCE, NULL,
     "Log each request to a model, and its reply", .short_name = 'd'},
    {"log-file", TEXT(log_file), RUN | SERVE | WORKER, ONCE, "FILE",
     "Append that log to this file"},

    {"session", TEXT(session), CV_IN_TASKS, ONCE, "ID",
     "Which session (default -1, this project's newest)"},
    {"json", SWITCH(json), CV_IN_TASKS | CV_IN_SESSIONS, ONCE, NULL,
     "Print JSON, an object to a line"},
    {"follow", SWITCH(follow), CV_IN_TASKS, ONCE, NULL,
     "With view: print its text as it comes, until it ends", .short_name = 'f'},
    {"all", SWITCH(all), CV_IN_TASKS, ONCE, NULL, "With stop: the root and every task"},
    {"message", TEXT(message), CV_IN_TASKS, ONCE, "MESSAGE", "With merge: the commit message",
     .short_name = 'm'},
    {"flavor", LIST(flavors), CV_IN_CHECK, ONCE, "NAME", "Apply this patch from 'flavors' first"},
    {"revoke", SWITCH(revoke), CV_IN_TRUST, ONCE, NULL, "Take the trust back"},
    {"working-dir", TEXT(directory), CV_IN_DOCTOR, ONCE, "DIR", "Where servers start"},
    {"env-from-file", LIST(env_files), CV_IN_DOCTOR, ONCE, "FILE", "Read variables from a file",
     .expand = cv_flag_forms_env_files},

    {"help", SWITCH(help), ~(unsigned)CV_IN_COVEY, ONCE, NULL, "Show this help", .short_name = 'h'},
    {"help", SWITCH(help), CV_IN_COVEY, ONCE, NULL,
     "Show this help; 'covey COMMAND --help' shows a command's"},
    {"version", SWITCH(version), CV_IN_COVEY, ONCE, NULL, "Show the version"},
};

GPtrArray *cv_flag_table_select(CvSubcommandBit command)
{
    GPtrArray *rows = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (table[i].commands & command)
            g_ptr_array_add(rows, (void *)&table[i]);
    }
    return rows;
}

const CvFlag *cv_flag_table_find(const GPtrArray *rows, const char *word)
{
    for (guint i = 0; word[0] == '-' && word[1] && i < rows->len; i++) {
        const CvFlag *flag = rows->pdata[i];

        if (word[1] == '-' ? strcmp(word + 2, flag->name) == 0
                           : word[1] == flag->short_name && !word[2])
            return flag;
    }
    return NULL;
}
