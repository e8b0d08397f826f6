/* What the commands on stored sessions share. These calls block. */
#pragma once

#include "ui/export.h"

/* Returns the owned ID of the stored session that `name` stands for; for NULL, of the newest. */
char *cv_stored_resolve(const char *name, GError **error);

/* Fills an empty ledger from the store alone, whether or not the session is live. Without an
 * `export`, which gets every record, the long texts are left out. */
bool cv_stored_read(CvLedger *ledger, CvExport *export, GError **error);

/* Takes `value`, and prints it on a line of standard output. */
void cv_print_json(json_t *value);

/* Prints outside text: as it is, unless `stream` is a terminal, which it must not drive. */
void cv_print_text(FILE *stream, const char *text, size_t length);

/* Returns the exit code of a command that has ended, after printing its `error` or that standard
 * output could not be written. */
int cv_conclude(int exit_code, const GError *error);
