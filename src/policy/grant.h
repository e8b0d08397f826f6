/* The rules that covey offers to the user for a call that is not allowed. */
#pragma once

#include "policy/policy.h"

/* Returns the owned texts of the rules that "always" adds in a prompt. They allow `action` and
 * similar calls: the start of each command, the ordinary files of the project, just this path if it
 * is any other, or a tool that has no path. Empty if such rules would be too long to show. */
GPtrArray *cv_grant_suggest(const CvPolicy *policy, const CvAction *action);

/* Returns the owned "--allow ..." flags, quoted for a shell, that allow just the command or the
 * paths of `action`, or its tool if it has neither. NULL if they would be too long to print. */
char *cv_grant_suggest_flags(const CvPolicy *policy, const CvAction *action);
