/* The `post_edit` commands of a toolset, which run after a file is written. */
#pragma once

#include "tools/invocation.h"

/* Runs the commands that match the call's path, in order, and then finishes the call. Takes
 * `result`, and appends the first failure to it. */
void cv_post_edit_start(CvInvocation *invocation, char *result);
