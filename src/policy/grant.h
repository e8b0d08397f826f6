/* What "always" means when the user approves a call. */
#pragma once

#include "policy/action.h"

/* Returns the owned texts of the rules that allow `action` and its like: its tool, or for the shell
 * the start of each command. Empty if no rule narrower than the whole shell would cover it. */
GPtrArray *cv_grant_suggest(const CvAction *action);
