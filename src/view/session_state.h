/* Builds the state of a session and its tasks from records, for a process that does not run it. */
#pragma once

#include "view/task_table.h"

typedef struct CvSessionStateEntry {
    const char *id;                           /* This is interned, or NULL for the root. */
    const struct CvSessionStateEntry *parent; /* The root has none. */
    const CvRow *row;
    const char *agent; /* This full name is interned. The row's may be cut. */
    char *task;        /* The root's task is its first message. It may be NULL. */
    CvResult *result;  /* This is NULL until the task has ended. */
    json_t *ending;    /* These are the details of CV_EVENT_ENDING, or NULL. */
    json_t *worktree;  /* These are the latest details of its worktree, or NULL. */
} CvSessionStateEntry;

typedef struct {
    const char *session_id; /* This is interned. */
    bool is_live;           /* The owner sets this. */
    CvTaskTable table;
    GPtrArray *entries; /* The index is the task's number, and the root's is 0. */
    json_t *opened;     /* These are the details of the last CV_EVENT_SESSION_OPENED, or NULL. */
    int64_t first_us;   /* The first and the last event have these times. */
    int64_t last_us;
} CvSessionState;

void cv_session_state_init(CvSessionState *state, const char *session_id);

/* Returns the borrowed entry that the event is about, brought up to date. Entries last as long
 * as the state. Events must come in the order that cv_task_table_apply needs. */
const CvSessionStateEntry *cv_session_state_apply(CvSessionState *state, const CvEvent *event);

/* Returns whether `name` is the entry's ID, its number with or without a #, or "root". */
bool cv_session_state_entry_is(const CvSessionStateEntry *entry, const char *name);

/* Returns the borrowed entry with such a name, or fails. */
const CvSessionStateEntry *cv_session_state_find(const CvSessionState *state, const char *name,
                                                 GError **error);

/* Returns an owned array of borrowed entries, or fails at the first name that has none. `names`
 * ends with NULL. */
GPtrArray *cv_session_state_find_all(const CvSessionState *state, const char *const *names,
                                     GError **error);

/* Returns whether the entry is not at work now, and resuming the session would set it to work. */
bool cv_session_state_is_interrupted(const CvSessionState *state, const CvSessionStateEntry *entry);

/* Returns whether the session is live, and this entry has work with no result yet. */
bool cv_session_state_is_at_work(const CvSessionState *state, const CvSessionStateEntry *entry);

/* Returns the name of a CvStatus, "interrupted", or "idle" for a root that has had no turn. */
const char *cv_session_state_status(const CvSessionState *state, const CvSessionStateEntry *entry);

/* In a session that is not live, the clock of an unfinished task stops at its last event. */
uint64_t cv_session_state_runtime_ms(const CvSessionState *state, const CvSessionStateEntry *entry);

/* Returns "running" if the session is live, and otherwise the status of its root. */
const char *cv_session_state_session_status(const CvSessionState *state);

/* Returns the root's first message, or the first task's in a served session. It is borrowed. */
const char *cv_session_state_title(const CvSessionState *state);

/* The root is not counted. */
size_t cv_session_state_task_count(const CvSessionState *state);

/* Returns an owned "#3 worker" or "root". */
char *cv_session_state_entry_label(const CvSessionStateEntry *entry);

/* Accepts a zeroed state. */
void cv_session_state_clear(CvSessionState *state);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvSessionState, cv_session_state_clear)
