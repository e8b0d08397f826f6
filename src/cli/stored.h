/* Finds a stored session, and reads it without running it. These calls block. */
#pragma once

#include "ui/export.h"

/* Returns the owned ID of the stored session that `name` stands for; for NULL, of the newest. */
char *cv_stored_resolve(const char *name, GError **error);

/* Fills an empty ledger from the store alone, whether or not the session is live. Without an
 * `export`, which gets every record, the long texts are left out. */
bool cv_stored_read(CvLedger *ledger, CvExport *export, GError **error);
