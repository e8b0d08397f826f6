/* The steps from options to a session, which covey run and covey serve mcp share. They block. */
#pragma once

#include "cli/run/open_session.h"
#include "runtime/session/session.h"
#include "ui/print/printer.h"

CvPrintMode cv_run_print_mode(const CvFlags *flags);

bool cv_run_wants_ui(const CvFlags *flags);

/* With --json, prints a problem that comes before the session as an event. */
void cv_run_print_problem(const CvFlags *flags, bool is_error, const char *message);

/* Recalls the session that is resumed, if there is one, and reads the env files. */
bool cv_run_setup_begin(CvRunOptions *options, CvOpenSession *opened, CvDiagnostics *diagnostics,
                        GError **error);

/* Loads the team, prints the diagnostics and joins the queue. Returns whether the team can run.
 * A failure that the diagnostics explain does not set `error`. */
bool cv_run_setup_finish(CvSetup *setup, const CvRunOptions *options, const CvOpenSession *opened,
                         CvDiagnostics *diagnostics, GError **error);

/* The result borrows from the arguments. */
CvSessionOptions cv_run_session_options(const CvSetup *setup, const CvRunOptions *options,
                                        const CvOpenSession *opened);
