/* Runs a session whose root is an MCP host, until the host or a signal ends it. */
#pragma once

#include "cli/setup/setup.h"
#include "runtime/session/session.h"

/* Returns the owned token that the user has set for --http, or NULL. Removes the token from the
 * environment, since a task that had it could act as the root. */
char *cv_serving_take_token(void);

/* Returns the exit code. `token` may be NULL. Sets `error` only if serving could not begin. */
int cv_serving_run(const CvSessionOptions *session, const CvFlags *flags, const char *token,
                   const CvSetup *setup, GError **error);
