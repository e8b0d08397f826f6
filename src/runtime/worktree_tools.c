#include "runtime/worktree_tools.h"

#include "runtime/task_worktree.h"
#include "runtime/worktree_merge.h"
#include "tools/worktree/steps.h"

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
    CvTask *task = cv_tree_spawn(invocation->caller->tree, invocation->caller, spawn, &error);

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
        cv_invocation_fail(spawning->invocation, "Not run: the task was stopped.");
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
    bool is_new = !cv_tree_find_orphan(caller, &spawn) &&
                  cv_tree_check_spawn(caller->tree, caller, &spawn, NULL);
    g_autoptr(CvWorktree) worktree = is_new ? cv_tree_new_worktree(caller->tree, &spawn) : NULL;

    if (!worktree) {
        spawn_now(invocation, &spawn, spawned);
    } else {
        Spawning *spawning = g_new(Spawning, 1);

        *spawning = (Spawning){{cancel_spawning}, invocation, spawn, spawned, NULL, false};
        spawning->planning = cv_worktree_step_start(caller->step.loop, CV_WORKTREE_PLAN, worktree,
                                                    cv_task_worktree(caller), on_planned, spawning);
        invocation->running = &spawning->op;
    }
}

static void on_merged(const char *report, bool has_failed, void *invocation)
{
    cv_invocation_finish(invocation, g_strdup(report), has_failed);
}

/* It has no cancel handle: a merge that has begun is safest finished. */
static void start_merge(CvInvocation *invocation)
{
    cv_merge_task(invocation->caller, cv_json_get_text(invocation->arguments, "task_id"), on_merged,
                  invocation);
}

static const CvParameter merge_parameters[] = {
    {"task_id", CV_PARAMETER_TEXT, true, .description = "The ID of one of your tasks."},
    {0},
};

const CvTool cv_tool_merge_background_agent = {
    .name = "merge_background_agent",
    .description = "Merge the work of a task that ended in a worktree into your checkout. If it "
                   "conflicts, the files are named and nothing changes.",
    .parameters = merge_parameters,
    .access = CV_ACCESS_WRITE,
    .is_ordered = true,
    .start = start_merge,
};
