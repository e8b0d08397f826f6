/* Adds records to a session that is not live, and that no process can start meanwhile. These calls
 * block. */
#pragma once

#include "store/archive.h"
#include "view/session_state.h"

/* Starts zeroed. */
typedef struct {
    CvStoredSession *stored;
    CvLedger ledger;    /* without the long texts, and with the records below */
    GPtrArray *records; /* to be added */
} CvAmendment;

/* Holds the session and reads it. Fails if it has become live, and must be cleared then too. */
bool cv_amendment_begin(CvAmendment *amendment, const char *id, GError **error);

/* For a `type` that has details. Takes `details`. */
void cv_amendment_add(CvAmendment *amendment, const CvLedgerEntry *entry, CvEventType type,
                      json_t *details);

/* Only once. All of the records are on disk when it returns, or none is. */
bool cv_amendment_commit(const CvAmendment *amendment, GError **error);

void cv_amendment_clear(CvAmendment *amendment);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvAmendment, cv_amendment_clear)
