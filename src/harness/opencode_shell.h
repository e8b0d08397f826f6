/* covey as the shell of opencode.
 *
 * opencode matches its patterns against the commands that it finds in a line and runs the rest
 * unasked, so "> file" passes even a rule that denies everything. It is therefore given covey's
 * own program as its shell, which judges the whole line and then becomes the real shell. */
#pragma once

#include "harness/driver.h"

/* Puts the job's rules in the environment, where no tool of opencode can change them. Returns the
 * owned path of the program that is to be its shell. */
char *cv_opencode_shell_prepare(const CvHarnessJob *job, CvLaunch *launch);

/* Whether this process was started as that shell. The line is then `arguments[2]`. */
bool cv_opencode_shell_is_wanted(int count, char **arguments);

/* Returns, with an exit status, only if the line was not run. */
int cv_opencode_shell_run(const char *line);

/* Whether a shell call that ended like this was refused. `output` may be NULL. */
bool cv_opencode_shell_refused(int64_t status, const char *output);
