/* Carries commits between a task's worktree in its session and the copy of that on this worker.
 *
 * Transfers run one at a time, in the order in which they were asked for. None can be cancelled,
 * but a transfer that needs the session fails with CV_ERROR_CANCELLED once the RPC client is
 * closed. */
#pragma once

#include "base/op.h"
#include "git/worktree.h"
#include "remote/worker/rpc_client.h"

typedef struct CvGitSync CvGitSync;

typedef enum {
    CV_GIT_SYNC_FETCH,  /* brings the commit to start from; the first of all */
    CV_GIT_SYNC_PUSH,   /* commits the work here, and merges it in the session */
    CV_GIT_SYNC_PULL,   /* merges what is new in the session */
    CV_GIT_SYNC_REMOVE, /* removes the copy, once the session has all its work */
} CvGitSyncKind;

/* Returns an owned git sync. Both arguments must outlive it. */
CvGitSync *cv_git_sync_new(CvRpcClient *rpc_client, const char *repository);

/* `worktree` is copied; it is NULL for a fetch. `done` follows the rules of base/op.h. */
void cv_git_sync_send(CvGitSync *git_sync, CvGitSyncKind kind, const CvWorktree *worktree,
                      CvDoneFn done, void *user);

/* The latest commit that both sides are known to have, borrowed until the loop turns. NULL until a
 * fetch has succeeded. */
const char *cv_git_sync_shared_commit(const CvGitSync *git_sync);

bool cv_git_sync_is_idle(const CvGitSync *git_sync);

/* The git sync must be idle. Accepts NULL. */
void cv_git_sync_free(CvGitSync *git_sync);
