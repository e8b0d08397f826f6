/* The stored sessions, each a folder in $XDG_STATE_HOME/covey/sessions. These calls block. */
#pragma once

#include "store/database.h"

/* A session that this process holds, and that no other can run meanwhile. */
typedef struct {
    const char *id; /* interned */
    char *folder;
    int lock;    /* a descriptor */
    bool is_new; /* this process made it */
    CvDatabase *writer;
    CvDatabase *reader; /* for the loop's own thread */
} CvStoredSession;

/* Returns an owned array of their IDs, with the one last run first. */
GPtrArray *cv_archive_list(void);

bool cv_archive_has(const char *id);

/* Fails with a message if there is no such session. */
bool cv_archive_require(const char *id, GError **error);

/* Returns the owned path of a file in the session's folder, or of the folder for NULL. */
char *cv_archive_path(const char *id, const char *file);

/* Whether another process holds it. */
bool cv_archive_is_live(const char *id);

/* Returns an owned connection that only reads, whether or not the session is live. */
CvDatabase *cv_archive_read(const char *id, GError **error);

/* Returns the owned session, which is made if there is none. With no `id`, it gets a new one. Fails
 * if it is live, and waits for the child processes of a run that was killed. A process holds one
 * session at a time. */
CvStoredSession *cv_archive_hold(const char *id, GError **error);

/* Puts the session first in cv_archive_list. Call it only when the session runs, or the meaning of
 * -2 would shift for a user who merely stops or merges a task. */
void cv_archive_make_newest(const CvStoredSession *session);

/* Releases the session, and removes it if it is new and no work was begun. Accepts NULL. */
void cv_archive_release(CvStoredSession *session);

/* Fails if the session is live. */
bool cv_archive_delete(const char *id, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvStoredSession, cv_archive_release)
