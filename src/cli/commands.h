/* covey's commands. Each takes the NULL-terminated arguments from its own name on, and returns the
 * exit code. */
#pragma once

enum {
    CV_EXIT_SUCCESS = 0,
    CV_EXIT_FAILURE = 1,
    CV_EXIT_TASK_ERROR = 3,
    CV_EXIT_SIGNAL_BASE = 128,
};

int cv_command_run(char **arguments);
int cv_command_check(char **arguments);
int cv_command_doctor(char **arguments);
