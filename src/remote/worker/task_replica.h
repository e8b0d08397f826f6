/* A worker's copy of a task that belongs to a session elsewhere, and the small tree around it. The
 * copy has the usual lifecycle and runners, and ends when its turn does. */
#pragma once

#include "remote/worker/context.h"
#include "remote/worker/upstream.h"

typedef struct CvReplica CvReplica;

/* The pointers are borrowed as long as the replica. */
typedef struct {
    CvWorkerContext *context;
    const CvAgent *agent;
    CvRpcClient *rpc_client;
    CvGitSync *git_sync; /* already fetched; NULL if the task has no worktree */
    CvSoon *wake;        /* scheduled when it has ended */
} CvReplicaOptions;

/* Returns an owned replica at work on `job`. Fails if the job or its rules are malformed. */
CvReplica *cv_replica_start(const CvReplicaOptions *options, const json_t *job, GError **error);

/* The task is borrowed from the replica. */
CvTask *cv_replica_task(const CvReplica *replica);

/* Applies what a message from the session says about the task: its place in the tree, its rules,
 * its inbox, or that it is cancelled. */
void cv_replica_receive(CvReplica *replica, const json_t *message);

bool cv_replica_has_ended(const CvReplica *replica);

/* The replica must have ended, and its RPC client and git sync must be idle. Accepts NULL. */
void cv_replica_free(CvReplica *replica);
