/* The variables that point git at one repository. covey inherits them when a git hook runs it. */
#pragma once

/* Takes `environment`, and returns it without any of them. */
char **cv_git_variables_drop(char **environment);

/* Takes the `environment` of a program that is to run in `directory`, and returns it. If
 * `directory` is in a worktree other than covey's own checkout, the inherited variables are
 * dropped, since they would aim the program's git commands at that checkout. Looks at the disk only
 * if covey has some. */
char **cv_git_variables_confine(char **environment, const char *directory);
