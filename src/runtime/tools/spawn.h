/* Starts a task, and checks the limits: who may delegate to whom, how deep and how often. */
#pragma once

#include "runtime/task/task.h"

/* What is asked for. Its pointers are borrowed. */
typedef struct {
    const char *agent;
    const char *task;
    const char *expected_output; /* or NULL */
    bool is_background;          /* else its parent is blocked on it, and takes its result itself */
    bool is_fork;                /* of its parent's own agent, to run a skill */
    CvLimits limits;
    const char *call_id;    /* of the call that asks for it, or NULL */
    bool wants_worktree;    /* it also gets one if its agent has `worktree` set */
    const CvWorktree *plan; /* that worktree, if it has been planned already */
} CvSpawn;

/* Whether `parent` may start that child. Fails with a message for the parent's model. */
bool cv_spawn_check(const CvTask *parent, const CvSpawn *spawn, GError **error);

/* The part of that check that fails if the child needs a worktree outside a repository. */
bool cv_spawn_check_worktree(const CvTree *tree, const CvSpawn *spawn, GError **error);

/* Call after that check. Returns an owned, unplanned worktree, or NULL if the child needs none. */
CvWorktree *cv_spawn_new_worktree(const CvTree *tree, const CvSpawn *spawn);

/* Notes that the call `call_id` of its parent started `task`, in case that call is made again. */
void cv_spawn_note_origin(CvTask *task, const char *call_id);

/* The child that the same call had started before a crash, or NULL. */
CvTask *cv_spawn_find_started(const CvTask *parent, const CvSpawn *spawn);

/* Starts a child of `parent` and returns it, borrowed, or fails with a message for the parent's
 * model. If that call had started one before a crash, it is returned instead. */
CvTask *cv_spawn_start(CvTask *parent, const CvSpawn *spawn, GError **error);

/* Like cv_spawn_start, for a task that the user asked for. It makes no checks, so the caller must
 * call cv_spawn_check_worktree. */
CvTask *cv_spawn_start_unguarded(CvTask *parent, const CvSpawn *spawn);

/* The borrowed model of `agent` if it is known to have no price, and else NULL. */
const CvModel *cv_spawn_find_unpriced(const CvAgent *agent);
