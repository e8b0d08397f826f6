/* The `post_edit` commands of a toolset, which run after a file is written. */
#pragma once

#include "tools/invocation.h"

/* Runs, in order, those that match the call's path, and then finishes the call. Takes `result`,
 * to which it adds the first failure. */
void cv_post_edit_start(CvInvocation *invocation, char *result);
