/* What the user must know to approve a call, and cannot tell from its arguments. */
#pragma once

#include "policy/policy.h"

/* Returns an owned object with those of these members that apply. Blocks.
 *
 *   leads_to   the paths to which links among the call's paths lead
 *   old_text   of the file that a write_file would replace
 *   old_bytes  the size of that file, if it is a secret, too long or not text */
json_t *cv_approval_facts_find(const CvPolicy *policy, const CvAction *action);
