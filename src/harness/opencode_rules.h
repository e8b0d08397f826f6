/* A session's policy as opencode's permissions. */
#pragma once

#include "harness/driver.h"

/* Returns an owned `permission` object that allows nothing which the policy would refuse, given
 * the shell of opencode_shell.h. Notes in `launch` what it allows less than the policy does. Fails
 * on a deny rule that opencode cannot enforce. Blocks. */
json_t *cv_opencode_translate_rules(const CvHarnessJob *job, CvLaunch *launch, GError **error);
