/* Exports a whole session as one document, in Markdown or JSON. Nothing that a model, a tool or a
 * user wrote can become markup. */
#pragma once

#include <stdio.h>

#include "view/session_state.h"

typedef struct CvExport CvExport;

/* Returns an owned export. `state` is borrowed as long as the export. */
CvExport *cv_export_new(const CvSessionState *state, bool is_json);

/* `entry` is what the state returned for `record`. */
void cv_export_add(CvExport *export, const CvSessionStateEntry *entry, const CvEvent *record);

/* Call this once, after the last record. The caller must check `stream` for a failed write. */
void cv_export_write(CvExport *export, FILE *stream);

void cv_export_free(CvExport *export);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvExport, cv_export_free)
