/* A session's state as printable text. */
#pragma once

#include "ui/print/grid.h"
#include "view/session_state.h"

/* Appends a line about the session with its totals, and a row for each task. */
void cv_session_report_append(GString *out, const CvSessionState *state, CvLook look);

/* Returns an owned grid for a list of sessions. */
CvGrid *cv_session_grid_new(void);

void cv_session_grid_add(CvGrid *grid, const CvSessionState *state);
