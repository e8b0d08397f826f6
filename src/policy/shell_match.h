/* Matches the pattern of a rule against a shell command line. */
#pragma once

#include "policy/shell_line.h"

/* For allow rules: whether `pattern` covers this one command of a line that is not opaque. */
bool cv_shell_command_is_covered(const char *pattern, const CvShellCommand *command);

/* For deny and ask rules: whether the line, or any command in it, may be one that `pattern` names.
 * Looks through quotes, directories, assignments, keywords, wrappers such as sudo, and `sh -c`.
 * What cannot be read matches: a line that nests too deeply, or a script piped to a shell. */
bool cv_shell_line_is_touched(const char *pattern, const char *text);
