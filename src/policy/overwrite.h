/* A model that may not read a file often writes it anew, and the old content is then lost. */
#pragma once

#include "policy/policy.h"

/* Whether `write` is on a guarded file that may not be read, and only a rule that does not name
 * that file allows it. A write that the user is asked about is never blind. */
bool cv_overwrite_is_blind(const CvPolicy *policy, const CvAction *write);
