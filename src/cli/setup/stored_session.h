/* Finds a stored session, and reads it without running it. These calls block. */
#pragma once

#include "store/session_lookup.h"
#include "ui/print/export.h"

/* Returns the owned ID of the stored session that `name` stands for. NULL stands for this project's
 * newest session. */
char *cv_stored_session_resolve(const char *name, CvLookupUse use, GError **error);

/* Says on standard error where the session works, if that is in another project. */
void cv_stored_session_mention_directory(const char *id);

/* Fills an empty state from the store alone, whether or not the session is live. Without an
 * `export`, which gets every record, the long texts are left out. */
bool cv_stored_session_read(CvSessionState *state, CvExport *export, GError **error);
