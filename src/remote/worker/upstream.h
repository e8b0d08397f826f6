/* Represents the session to a task replica on this worker, as its upstream and its store. */
#pragma once

#include "remote/worker/git_sync.h"
#include "runtime/task/task.h"

/* The struct is embedded in its owner. */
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

    GString *text; /* this loop iteration's deltas, which are sent as one */
    CvEventType text_type;
    CvSoon send_text;

    bool has_unsynced; /* a record that will be acted on was sent since the last commit */
    CvSoon skip_commit;
    CvDoneFn on_committed;
    void *committer;

    bool has_budgets;           /* budgets may apply, so each request is reserved at the session */
    bool is_claimed;            /* the session must be told of the release */
    CvReservation *reservation; /* while it waits */
    GString *notice;            /* or NULL */
} CvSessionLink;

/* `rpc_client` and `git_sync`, which may be NULL, must outlive the link. */
void cv_session_link_init(CvSessionLink *session_link, CvRpcClient *rpc_client, CvGitSync *git_sync,
                          const json_t *job);

/* The `fork` of CvToolContext. */
void cv_session_link_fork(CvInvocation *invocation, const char *message);

/* The RPC client and the git sync must be idle. */
void cv_session_link_clear(CvSessionLink *session_link);
