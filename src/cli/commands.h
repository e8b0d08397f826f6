/* covey's commands. Each takes the NULL-terminated arguments from its own name on, and returns the
 * exit code. */
#pragma once

#include <stdbool.h>

#include "core/command.h"

enum {
    CV_EXIT_SUCCESS = 0,
    CV_EXIT_FAILURE = 1,
    CV_EXIT_TASK_ERROR = 3,
    CV_EXIT_SIGNAL_BASE = 128,
};

int cv_command_run(char **arguments);
int cv_command_init(char **arguments);
int cv_command_serve(char **arguments);
int cv_command_worker(char **arguments);
int cv_command_check(char **arguments);
int cv_command_schema(char **arguments);
int cv_command_doctor(char **arguments);
int cv_command_sessions(char **arguments);
int cv_command_tasks(char **arguments);
int cv_command_attach(char **arguments);

/* As covey run --session ID. */
int cv_resume_here(const char *session_id);

/* As covey run --detach --session ID, with `first` for its message. No thread or database may be
 * open. */
int cv_resume_detached(const char *session_id, CvCommand first, bool prints_json);

/* For the build and for shells, so the help leaves them out. */
int cv_command_man(char **arguments);
int cv_command_complete(char **arguments);
