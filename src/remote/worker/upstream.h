/* Speaks for a session to the task that stands in for one of its tasks on this worker: it is that
 * task's overseer, and its store. */
#pragma once

#include "remote/worker/git_sync.h"
#include "runtime/task/task.h"

/* It lives inside its owner. */
typedef struct {
    CvOverseer overseer; /* first, so the handle converts back */
    CvStore store;
    CvUplink *uplink;
    CvCourier *courier; /* NULL unless the task has a worktree */
    CvTask *task;       /* for the owner to set */

    GPtrArray *records; /* of the conversation so far, until they are read */
    CvSoon finish_read;
    CvRecordsFn on_read;
    void *reader;

    GString *text; /* the deltas of this turn of the loop, which go as one */
    CvEventType text_type;
    CvSoon send_text;

    bool has_unsynced; /* a record that will be acted on was sent since the last commit */
    CvSoon skip_commit;
    CvDoneFn on_committed;
    void *committer;

    bool has_budgets; /* or may have, so that each request must be claimed from the session */
    bool is_claimed;  /* the session must hear of the release */
    CvClaim *claim;   /* while it waits */
    GString *notice;  /* or NULL */
} CvLiaison;

/* `uplink` and `courier`, which may be NULL, are borrowed as long as the liaison. */
void cv_liaison_init(CvLiaison *liaison, CvUplink *uplink, CvCourier *courier, const json_t *job);

/* The `fork` of CvToolContext. */
void cv_liaison_fork(CvInvocation *invocation, const char *message);

/* Only once its uplink and its courier are idle. */
void cv_liaison_clear(CvLiaison *liaison);
