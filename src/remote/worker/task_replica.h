/* A task that stands in, on this worker, for a task of a session elsewhere, and the small tree
 * around it. It has the usual lifecycle and runners, and ends when its turn does. */
#pragma once

#include "remote/worker/context.h"
#include "remote/worker/upstream.h"

typedef struct CvUnderstudy CvUnderstudy;

/* The pointers are borrowed as long as the understudy. */
typedef struct {
    CvWorkshop *shop;
    const CvAgent *agent;
    CvUplink *uplink;
    CvCourier *courier; /* one that has fetched, or NULL if the task has no worktree */
    CvSoon *wake;       /* scheduled when it has ended */
} CvUnderstudyOptions;

/* Returns an owned understudy at work on `job`. Fails if the job or its rules are malformed. */
CvUnderstudy *cv_understudy_start(const CvUnderstudyOptions *options, const json_t *job,
                                  GError **error);

/* Borrowed. */
CvTask *cv_understudy_task(const CvUnderstudy *understudy);

/* Acts on whatever a message of the session says of the task: its standing, its rules, its inbox,
 * or that it is cancelled. */
void cv_understudy_receive(CvUnderstudy *understudy, const json_t *message);

bool cv_understudy_has_ended(const CvUnderstudy *understudy);

/* Only once it has ended, and its uplink and courier are idle. Accepts NULL. */
void cv_understudy_free(CvUnderstudy *understudy);
