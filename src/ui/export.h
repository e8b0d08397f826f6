/* A whole session as one document. Nothing that a model, a tool or a user wrote can become markup.
 */
#pragma once

#include <stdio.h>

#include "ui/ledger.h"

typedef struct CvExport CvExport;

/* Returns an owned export. `ledger` is borrowed as long. */
CvExport *cv_export_new(const CvLedger *ledger, bool is_json);

/* `entry` is what the ledger returned for `record`. */
void cv_export_add(CvExport *export, const CvLedgerEntry *entry, const CvEvent *record);

void cv_export_write(const CvExport *export, FILE *stream);

void cv_export_free(CvExport *export);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvExport, cv_export_free)
