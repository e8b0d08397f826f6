/* A task that stands in, on this worker, for a task of a session elsewhere, and the small tree
 * around it. It has the usual lifecycle and runners, and ends when its turn does. */
#pragma once

#include "remote/worker/context.h"
#include "remote/worker/upstream.h"

typedef struct CvReplica CvReplica;

/* The pointers are borrowed as long as the replica. */
typedef struct {
    CvWorkerContext *shop;
    const CvAgent *agent;
    CvRpcClient *rpc_client;
    CvGitSync *git_sync; /* one that has fetched, or NULL if the task has no worktree */
    CvSoon *wake;        /* scheduled when it has ended */
} CvReplicaOptions;

/* Returns an owned replica at work on `job`. Fails if the job or its rules are malformed. */
CvReplica *cv_replica_start(const CvReplicaOptions *options, const json_t *job, GError **error);

/* Borrowed. */
CvTask *cv_replica_task(const CvReplica *replica);

/* Acts on whatever a message of the session says of the task: its standing, its rules, its inbox,
 * or that it is cancelled. */
void cv_replica_receive(CvReplica *replica, const json_t *message);

bool cv_replica_has_ended(const CvReplica *replica);

/* Only once it has ended, and its RPC client and git sync are idle. Accepts NULL. */
void cv_replica_free(CvReplica *replica);
