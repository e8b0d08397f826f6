/* A ledger as text and as JSON. docs/sessions.md lists the fields. */
#pragma once

#include "ui/print/grid.h"
#include "view/session_state.h"

/* Appends a line about the session with its totals, and a row for each task. */
void cv_session_state_append_table(GString *out, const CvSessionState *ledger, CvLook look);

/* Returns an owned "#3 worker" or "root". */
char *cv_session_state_entry_label(const CvSessionStateEntry *entry);

/* Returns an owned object. It has "output" unless `output` is NULL. */
json_t *cv_session_state_entry_to_json(const CvSessionState *ledger,
                                       const CvSessionStateEntry *entry, const char *output);

/* "running" if it is live, else the status of its root. */
const char *cv_session_state_session_status(const CvSessionState *ledger);

/* Returns an owned object about the session as a whole. */
json_t *cv_session_state_to_json(const CvSessionState *ledger);

/* Returns an owned grid for a list of sessions. */
CvGrid *cv_session_grid_new(void);

void cv_session_grid_add(CvGrid *grid, const CvSessionState *ledger);
