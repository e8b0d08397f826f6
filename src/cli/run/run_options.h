/* The command line of covey run, and of covey serve mcp, which has most of the same flags. */
#pragma once

#include "cli/setup/capacity.h"
#include "cli/setup/debug_flags.h"
#include "config/limits.h"
#include "core/command.h"
#include "remote/address.h"

/* Starts zeroed, and owns what it points to, but for `path`, `messages` and `first_command`. */
typedef struct {
    gboolean exec;
    gboolean json;
    gboolean last;
    gboolean yolo;
    gboolean fail_on_task_error;
    gboolean dry_run;
    gboolean retry_failed;
    gboolean detach;
    char *session;
    char *safety;
    char *agent;
    char *directory;
    char *max_tasks_text;
    char *max_cost_text;
    char *max_tokens_text;
    char *max_time_text;
    char *each;
    char *background_approvals;
    char *queue; /* once it is parsed, with no credentials */
    char *lease_text;
    char **flavors;
    char **prompt_files;
    char **attachments;
    char **models;
    char **env_files;
    char **allow;
    char **deny;
    char **operands;
    CvDebugFlags debug;

    /* Of covey serve mcp alone. */
    bool is_serving; /* set before it is parsed */
    gboolean http;
    char *listen;
    char *tool_name;
    char *token; /* from the environment, once the env files are read; or NULL */

    /* What parsing makes of all that. */
    bool names_team;    /* else `path` is the default */
    bool is_team_found; /* the user did not choose the file, so it may need trust */
    const char *path;   /* of the team file; NULL for the built-in team */
    char **messages;    /* the end of `operands` */
    CvCapacity capacity;
    uint64_t lease_ms;
    CvQueueAddress *address; /* of `queue`, or NULL */
    CvLimits limits;
    bool asks_for_tasks;
    const CvCommand *first_command; /* borrowed; if set, it takes the place of the messages */
} CvRunOptions;

/* Returns whether to run. If not, it has set `error` or printed the help. */
bool cv_run_options_parse(CvRunOptions *options, char **arguments, GError **error);

/* Returns the owned table of the command's flags, which points into `options`. */
GOptionEntry *cv_run_options_flags(CvRunOptions *options);

/* Works out the numbers and choices from the flags' texts. Parsing does so; it must be repeated
 * whenever a text has been filled in since. */
bool cv_run_options_parse_values(CvRunOptions *options, GError **error);

void cv_run_options_clear(CvRunOptions *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvRunOptions, cv_run_options_clear)
