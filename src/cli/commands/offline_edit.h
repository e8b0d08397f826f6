/* Adds records to a session that is not live, and that no process can start meanwhile. These calls
 * block. */
#pragma once

#include "store/archive.h"
#include "view/session_state.h"

/* The struct starts zeroed. */
typedef struct {
    CvStoredSession *stored;
    CvSessionState state; /* It lacks the long texts, and includes `records`. */
    GPtrArray *records;   /* The commit will add these. */
} CvOfflineEdit;

/* Locks and reads the session. Fails if the session is now live. Clear the struct either way. */
bool cv_offline_edit_begin(CvOfflineEdit *offline_edit, const char *id, GError **error);

/* Adds a record of a `type` that has details. Takes `details`. */
void cv_offline_edit_add(CvOfflineEdit *offline_edit, const CvSessionStateEntry *entry,
                         CvEventType type, json_t *details);

/* Call this only once. When it returns, either all of the records are on disk or none is. */
bool cv_offline_edit_commit(const CvOfflineEdit *offline_edit, GError **error);

void cv_offline_edit_clear(CvOfflineEdit *offline_edit);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvOfflineEdit, cv_offline_edit_clear)
