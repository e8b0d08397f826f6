/* Adds records to a session that is not live, and that no process can start meanwhile. These calls
 * block. */
#pragma once

#include "store/archive.h"
#include "view/session_state.h"

/* Starts zeroed. */
typedef struct {
    CvStoredSession *stored;
    CvSessionState state; /* without the long texts, and with the records below */
    GPtrArray *records;   /* to be added */
} CvOfflineEdit;

/* Holds the session and reads it. Fails if it has become live, and must be cleared then too. */
bool cv_offline_edit_begin(CvOfflineEdit *offline_edit, const char *id, GError **error);

/* For a `type` that has details. Takes `details`. */
void cv_offline_edit_add(CvOfflineEdit *offline_edit, const CvSessionStateEntry *entry,
                         CvEventType type, json_t *details);

/* Only once. All of the records are on disk when it returns, or none is. */
bool cv_offline_edit_commit(const CvOfflineEdit *offline_edit, GError **error);

void cv_offline_edit_clear(CvOfflineEdit *offline_edit);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvOfflineEdit, cv_offline_edit_clear)
