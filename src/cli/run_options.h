/* The command line of covey run. */
#pragma once

#include "config/limits.h"

/* Starts zeroed, and owns what it points to. */
typedef struct {
    gboolean exec;
    gboolean json;
    gboolean last;
    gboolean yolo;
    gboolean fail_on_task_error;
    gboolean dry_run;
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
    char **flavors;
    char **prompt_files;
    char **attachments;
    char **models;
    char **env_files;
    char **allow;
    char **deny;
    char **operands;
    bool wants_help;

    const char *path; /* of the team file; NULL for the built-in team */
    char **messages;  /* the end of `operands` */
    size_t max_parallel;
    size_t max_harnesses;
    size_t max_tasks;
    uint64_t idle_timeout_ms;
    CvLimits limits;
    bool asks_for_tasks;
} CvRunOptions;

bool cv_run_options_parse(CvRunOptions *options, char **arguments, GError **error);
void cv_run_options_print_help(void);

void cv_run_options_clear(CvRunOptions *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvRunOptions, cv_run_options_clear)
