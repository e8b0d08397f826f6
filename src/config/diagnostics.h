/* Collects everything that is wrong with a team, so that one run reports it all. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *source; /* a static or interned name: a file, or a flag such as "--allow" */
    int line;           /* from 1; 0 for the source as a whole */
    int column;         /* from 1, in characters */
} CvPosition;

typedef struct CvDiagnostics CvDiagnostics;

/* Returns an owned collection with no reports. */
CvDiagnostics *cv_diagnostics_new(void);

/* A repeat of an earlier report is dropped, as aliases and shared models make many. */
void cv_report_error(CvDiagnostics *diagnostics, CvPosition position, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void cv_report_warning(CvDiagnostics *diagnostics, CvPosition position, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Names a feature of Docker Agent that the team will run without. All share one warning. */
void cv_report_lack(CvDiagnostics *diagnostics, CvPosition position, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

size_t cv_diagnostics_error_count(const CvDiagnostics *diagnostics);

/* Returns owned lines of the form "file:line:column: error: text", safe for a terminal, in the
 * order of the file. */
char *cv_diagnostics_format(CvDiagnostics *diagnostics);

void cv_diagnostics_free(CvDiagnostics *diagnostics);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvDiagnostics, cv_diagnostics_free)
