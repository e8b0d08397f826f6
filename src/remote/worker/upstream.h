/* Speaks for a session to the task that stands in for one of its tasks on this worker: it is that
 * task's upstream, and its store. */
#pragma once

#include "remote/worker/git_sync.h"
#include "runtime/task/task.h"

/* It lives inside its owner. */
typedef struct {
    CvUpstream upstream; /* first, so the handle converts back */
    CvStore store;
    CvRpcClient *rpc_client;
    CvGitSync *git_sync; /* NULL unless the task has a worktree */
    CvTask *task;        /* for the owner to set */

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

    bool has_budgets;     /* or may have, so that each request must be claimed from the session */
    bool is_claimed;      /* the session must hear of the release */
    CvReservation *claim; /* while it waits */
    GString *notice;      /* or NULL */
} CvSessionLink;

/* `RPC client` and `git sync`, which may be NULL, are borrowed as long as the link to session. */
void cv_session_link_init(CvSessionLink *link_to_session, CvRpcClient *rpc_client,
                          CvGitSync *git_sync, const json_t *job);

/* The `fork` of CvToolContext. */
void cv_session_link_fork(CvInvocation *invocation, const char *message);

/* Only once its RPC client and its git sync are idle. */
void cv_session_link_clear(CvSessionLink *link_to_session);
