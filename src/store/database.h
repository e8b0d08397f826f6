/* One connection to a session's SQLite file, whose format is in docs/sessions.md.
 *
 * Every call blocks, and one thread at a time may use a connection. */
#pragma once

#include "core/event.h"

typedef struct CvDatabase CvDatabase;

/* Returns false to end a scan. `record` is borrowed, and may be kept with cv_event_ref. */
typedef bool (*CvVisitFn)(CvEvent *record, void *user);

/* Which records a scan visits. A zeroed query visits all of them. */
typedef struct {
    uint64_t first; /* the lowest number */
    bool is_of_one_task;
    const char *task_id; /* of that task; NULL for the root */
    const char *type;    /* the name of a record type, or NULL for any */
    bool omits_text;     /* leaves out the long texts, except what tasks were told to do */
    uint64_t last;       /* the highest number, or 0 for no end */
} CvRecordQuery;

/* Creates an empty database at `path`, atomically. */
bool cv_database_create(const char *path, GError **error);

/* Returns an owned connection. A file that is not covey's, or is of a newer format, is refused and
 * left as it is. `session_id` is put on the records that are read. */
CvDatabase *cv_database_open(const char *path, const char *session_id, bool is_writable,
                             GError **error);

/* Reads the whole file, and fails if SQLite finds it damaged. */
bool cv_database_verify(CvDatabase *database, GError **error);

/* The number of the last record, or 0. */
uint64_t cv_database_last_number(CvDatabase *database);

/* Keeps all of `records` or none. If any needs a sync, they are on disk when it returns. */
bool cv_database_append(CvDatabase *database, const GPtrArray *records, GError **error);

/* Visits the records that match, in the order of their numbers. Fails at one that is damaged; a
 * scan that `visit` ends has not failed. */
bool cv_database_scan(CvDatabase *database, CvRecordQuery query, CvVisitFn visit, void *user,
                      GError **error);

/* Returns the owned first `limit` bytes of a record's text, without reading the rest; or NULL. */
char *cv_database_read_text(CvDatabase *database, uint64_t number, size_t limit);

/* Accepts NULL. */
void cv_database_close(CvDatabase *database);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvDatabase, cv_database_close)
