/* Finds the files that a shell line uses, so that the rules on paths can judge it. It knows the
 * programs of policy/safe_commands.h, wherever they stand in the line, and redirections. */
#pragma once

#include <stdatomic.h>

#include "policy/policy.h"

/* Returns owned files for the `files` of an action. `directory` is the task's, and `cwd` the
 * resolved folder where the line runs. `is_cancelled` may be NULL. It may walk through folders and
 * ask git, so any thread but the loop's makes this call. */
CvShellFiles *cv_shell_files_find(const CvPolicy *policy, const char *directory, const char *cwd,
                                  const char *text, const atomic_bool *is_cancelled);

/* Accepts NULL. */
void cv_shell_files_free(CvShellFiles *files);
