/* covey's commands. The function of each takes the NULL-terminated arguments from its own name on,
 * and blocks until it is done.
 *
 * The function returns the exit code, unless it sets `error`, which must not be NULL. main then
 * prints the error and exits with 1, as it does if standard output could not be written. */
#pragma once

#include "cli/flags.h"
#include "core/command.h"

enum {
    CV_EXIT_SUCCESS = 0,
    CV_EXIT_FAILURE = 1,
    CV_EXIT_TASK_ERROR = 3,
    CV_EXIT_SIGNAL_BASE = 128,
};

extern const CvSubcommand cv_subcommand_run, cv_subcommand_attach, cv_subcommand_tasks,
    cv_subcommand_sessions, cv_subcommand_init, cv_subcommand_serve, cv_subcommand_worker,
    cv_subcommand_check, cv_subcommand_trust, cv_subcommand_schema, cv_subcommand_doctor;

/* This describes covey itself. Its list of commands ends with NULL. */
extern const CvSubcommand cv_covey;

/* Returns the command with that name, or NULL. */
const CvSubcommand *cv_subcommand_find(const char *name);

/* Does what covey run --session ID does. */
int cv_resume_here(const char *session_id, GError **error);

/* Does what covey run --detach --session ID does, with `first` as the message. No thread or
 * database may be open. */
int cv_resume_detached(const char *session_id, CvCommand first, bool prints_json, GError **error);

/* These two are for the build and for shells, so the help leaves them out. */
void cv_command_man(void);
int cv_command_complete(char **words);
