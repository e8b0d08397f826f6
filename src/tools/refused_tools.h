/* Says where an agent's tools come from when a provider refuses a request because of them. */
#pragma once

#include "tools/toolbox.h"

/* Returns an owned copy of a provider's `error`. If that is about tools, it also names the servers
 * that they come from, and says how to leave some out. */
GError *cv_toolbox_explain_refusal(const CvToolbox *toolbox, const CvToolContext *context,
                                   const GError *error);
