/* What the records of a session say of it and of its tasks, for a process that does not run it. */
#pragma once

#include "view/task_table.h"

typedef struct CvLedgerEntry {
    const char *id;                     /* interned; NULL for the root */
    const struct CvLedgerEntry *parent; /* NULL for the root */
    const CvRow *row;
    const char *agent; /* interned; its name as it is, which the row may have cut */
    char *task;        /* for the root, its first message; or NULL */
    CvResult *result;  /* NULL unless it has ended */
    json_t *ending;    /* the details of CV_EVENT_ENDING, or NULL */
    json_t *worktree;  /* the latest details of its own, or NULL */
} CvLedgerEntry;

typedef struct {
    const char *session_id; /* interned */
    bool is_live;           /* for the owner to set */
    CvBoard board;
    GPtrArray *entries; /* by number, from the root's */
    json_t *opening;    /* the details of the last CV_EVENT_SESSION_OPENED, or NULL */
    int64_t first_us;   /* the times of its first event and its last */
    int64_t last_us;
} CvLedger;

void cv_ledger_init(CvLedger *ledger, const char *session_id);

/* Returns the borrowed entry that the event is about, brought up to date. Entries last as long
 * as the ledger. Events must come in the order that cv_board_apply needs. */
const CvLedgerEntry *cv_ledger_apply(CvLedger *ledger, const CvEvent *event);

/* Whether `name` is its ID, its number with or without a #, or "root" for the root. */
bool cv_ledger_entry_is(const CvLedgerEntry *entry, const char *name);

/* Returns the borrowed entry with such a name, or fails. */
const CvLedgerEntry *cv_ledger_find(const CvLedger *ledger, const char *name, GError **error);

/* Returns an owned array of borrowed entries, or fails at the first name that has none. `names`
 * ends with NULL. */
GPtrArray *cv_ledger_find_all(const CvLedger *ledger, const char *const *names, GError **error);

/* Whether it is not at work now, and resuming the session would set it to work. */
bool cv_ledger_is_interrupted(const CvLedger *ledger, const CvLedgerEntry *entry);

/* Whether the session is live, and this entry has work with no result yet. */
bool cv_ledger_is_at_work(const CvLedger *ledger, const CvLedgerEntry *entry);

/* The name of a CvStatus, "interrupted", or "idle" for a root that has had no turn. */
const char *cv_ledger_status(const CvLedger *ledger, const CvLedgerEntry *entry);

/* In a session that is not live, the clock of an unfinished task stops at its last event. */
uint64_t cv_ledger_runtime_ms(const CvLedger *ledger, const CvLedgerEntry *entry);

/* Accepts one that is zeroed. */
void cv_ledger_clear(CvLedger *ledger);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvLedger, cv_ledger_clear)
