/* Lets the user's commit hooks check a commit before it lands. These calls block. */
#pragma once

#include "git/merge_hook_files.h"

/* Returns the owned commit hooks of the checkout at `top`, or NULL if it has none. */
CvHookFiles *cv_merge_find_hooks(CvGit *git, const char *top);

/* Runs the hooks as `git commit` would for `candidate`, a commit on top of the HEAD of the checkout
 * at `top`. They run in a trial checkout, which is made in the folder `scratch` and removed with
 * it. Returns the owned commit to land, with what they changed in the files or the message. Fails,
 * with their output, if one of them refuses. */
char *cv_merge_run_hooks(CvGit *git, const CvHookFiles *hooks, const char *top,
                         const char *candidate, const char *scratch);
