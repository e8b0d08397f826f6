/* covey's commands. Each takes the NULL-terminated arguments from its own name on, and blocks until
 * it is done.
 *
 * Each returns the exit code, unless it sets `error`, which must not be NULL: main then prints that
 * and exits with 1. It does the same if standard output could not be written. */
#pragma once

#include <stdbool.h>

#include "core/command.h"

enum {
    CV_EXIT_SUCCESS = 0,
    CV_EXIT_FAILURE = 1,
    CV_EXIT_TASK_ERROR = 3,
    CV_EXIT_SIGNAL_BASE = 128,
};

int cv_command_run(char **arguments, GError **error);
int cv_command_init(char **arguments, GError **error);
int cv_command_serve(char **arguments, GError **error);
int cv_command_worker(char **arguments, GError **error);
int cv_command_check(char **arguments, GError **error);
int cv_command_trust(char **arguments, GError **error);
int cv_command_schema(char **arguments, GError **error);
int cv_command_doctor(char **arguments, GError **error);
int cv_command_sessions(char **arguments, GError **error);
int cv_command_tasks(char **arguments, GError **error);
int cv_command_attach(char **arguments, GError **error);

/* As covey run --session ID. */
int cv_resume_here(const char *session_id, GError **error);

/* As covey run --detach --session ID, with `first` for its message. No thread or database may be
 * open. */
int cv_resume_detached(const char *session_id, CvCommand first, bool prints_json, GError **error);

/* For the build and for shells, so the help leaves them out. */
int cv_command_man(char **arguments, GError **error);
int cv_command_complete(char **arguments, GError **error);
