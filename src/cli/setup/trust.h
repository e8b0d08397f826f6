/* Checks trust in a team file that covey found itself (docs/permissions.md). These calls block. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns whether the file may run: it is harmless, it is trusted as it stands, or the user trusts
 * it now. The user is asked only if `may_ask` and there is a terminal. */
bool cv_trust_require(const char *path, bool may_ask, GError **error);

/* Trusts the file as it stands. */
bool cv_trust_grant(const char *path, GError **error);
