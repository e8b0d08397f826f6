#include "runtime/tools/spawn_call.h"

#include "git/steps.h"
#include "runtime/call/approval.h"
#include "runtime/task/worktree.h"

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvInvocation *invocation;
    CvSpawn spawn;
    CvSpawnedFn spawned;
    CvOp *planning;
    bool is_cancelled;
} Spawning;

static void spawn_now(CvInvocation *invocation, const CvSpawn *spawn, CvSpawnedFn spawned)
{
    g_autoptr(GError) error = NULL;
    CvTask *task = cv_spawn_start(invocation->caller, spawn, &error);

    if (task)
        spawned(invocation, task);
    else
        cv_invocation_fail(invocation, "%s", error->message);
}

static void on_planned(CvWorktree *after, const GError *error, void *user)
{
    g_autofree Spawning *spawning = user;
    g_autoptr(CvWorktree) plan = after;

    spawning->invocation->running = NULL;
    spawning->spawn.plan = plan;
    if (spawning->is_cancelled)
        cv_invocation_fail(spawning->invocation, CV_CALL_STOPPED);
    else if (error)
        cv_invocation_fail(spawning->invocation, "%s", error->message);
    else
        spawn_now(spawning->invocation, &spawning->spawn, spawning->spawned);
}

static void cancel_spawning(CvOp *op)
{
    Spawning *spawning = (Spawning *)op;

    spawning->is_cancelled = true;
    spawning->planning->cancel(spawning->planning);
}

void cv_spawn_for_call(CvInvocation *invocation, CvSpawn spawn, CvSpawnedFn spawned)
{
    CvTask *caller = invocation->caller;
    bool is_new = !cv_spawn_find_started(caller, &spawn) && cv_spawn_check(caller, &spawn, NULL);
    g_autoptr(CvWorktree) worktree = is_new ? cv_spawn_new_worktree(caller->tree, &spawn) : NULL;

    if (!worktree) {
        spawn_now(invocation, &spawn, spawned);
    } else {
        Spawning *spawning = g_new(Spawning, 1);

        *spawning = (Spawning){.op.cancel = cancel_spawning,
                               .invocation = invocation,
                               .spawn = spawn,
                               .spawned = spawned};
        spawning->planning = cv_worktree_step_start(caller->loop, CV_WORKTREE_PLAN, worktree,
                                                    cv_task_worktree(caller), on_planned, spawning);
        invocation->running = &spawning->op;
    }
}
