/* The command line of covey run, and of covey serve mcp, which has most of the same flags. */
#pragma once

#include "config/limits.h"
#include "core/command.h"
#include "remote/address.h"

enum {
    CV_DEFAULT_MAX_PARALLEL = 32,
    CV_DEFAULT_MAX_HARNESSES = 4,
    CV_DEFAULT_IDLE_TIMEOUT_MS = 5 * 60 * 1000,
};

/* Starts zeroed, and owns what it points to. */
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
    char *max_parallel_text;
    char *max_harnesses_text;
    char *max_tasks_text;
    char *idle_timeout_text;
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

    bool is_serving; /* set before it is parsed; these are of that command alone */
    gboolean http;
    char *listen;
    char *tool_name;
    char *token;

    bool names_team;  /* else `path` is the default */
    const char *path; /* of the team file; NULL for the built-in team */
    char **messages;  /* the end of `operands` */
    size_t max_parallel;
    size_t max_harnesses;
    size_t max_tasks;
    uint64_t idle_timeout_ms;
    uint64_t lease_ms;
    CvQueueAddress *address; /* of `queue`, or NULL */
    CvLimits limits;
    bool asks_for_tasks;
    const CvCommand *first_command; /* borrowed; if set, it takes the place of the messages */
} CvRunOptions;

/* Returns whether to run. If not, it has set `error` or printed the help. */
bool cv_run_options_parse(CvRunOptions *options, char **arguments, GError **error);

/* Returns the owned object of the flags that a resumed session keeps, by their names. */
json_t *cv_run_options_save(CvRunOptions *options);

/* Takes from such an object what the command line does not give. Lists are joined, the old first.
 */
bool cv_run_options_inherit(CvRunOptions *options, const json_t *saved, GError **error);

void cv_run_options_clear(CvRunOptions *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvRunOptions, cv_run_options_clear)
