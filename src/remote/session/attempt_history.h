/* Reads a remote task's earlier attempts from its records, for a worker. Does no I/O. */
#pragma once

#include "core/event.h"

/* Starts zeroed, and owns its members. */
typedef struct {
    GPtrArray *conversation; /* the records that history_loader.h needs, or NULL */
    CvEvent *attempt_record; /* the last CV_EVENT_ATTEMPT, or NULL */
    GPtrArray *effects;      /* the tools with side effects which that attempt called, or NULL */
} CvAttemptHistory;

/* `records` holds every CvEvent of one task, in order. */
CvAttemptHistory cv_attempt_history_read(const GPtrArray *records);

/* Whether the last attempt is in that `state`. */
bool cv_attempt_history_attempt_is(const CvAttemptHistory *earlier, const char *state);

/* Returns the owned array of its conversation's records, as messages of the type "event". */
json_t *cv_attempt_history_pack(const CvAttemptHistory *earlier);

/* Returns an owned message that retells the conversation, for a CLI that no longer has its session.
 * The message ends with `message` unless that is NULL. */
char *cv_attempt_history_retell(const CvAttemptHistory *earlier, const char *message);

/* Leaves the history zeroed. */
void cv_attempt_history_clear(CvAttemptHistory *earlier);
