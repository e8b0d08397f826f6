#include "runtime/task/worktree_runner.h"

#include "runtime/task/worktree.h"

typedef struct {
    CvRunner runner; /* first, so the handle converts back */
    CvRunner *inner;
    CvTask *task;

    CvOp *entering; /* NULL once the turn is handed on */
    CvTurnKind kind;
    char *message;
    CvDoneFn done;
    void *user;
} WorktreeRunner;

static void on_entered(const GError *error, void *user)
{
    WorktreeRunner *gate = user;
    g_autofree char *message = g_steal_pointer(&gate->message);

    gate->entering = NULL;
    if (error)
        gate->done(error, gate->user);
    else
        gate->inner->start_turn(gate->inner, (CvTurn){gate->kind, message}, gate->done, gate->user);
}

static void start_turn(CvRunner *runner, CvTurn turn, CvDoneFn done, void *user)
{
    WorktreeRunner *gate = (WorktreeRunner *)runner;

    gate->kind = turn.kind;
    gate->message = g_strdup(turn.message);
    gate->done = done;
    gate->user = user;
    gate->entering = cv_task_enter_worktree(gate->task, on_entered, gate);
}

static void steer(CvRunner *runner)
{
    const WorktreeRunner *gate = (WorktreeRunner *)runner;

    if (!gate->entering && gate->inner->steer)
        gate->inner->steer(gate->inner);
}

static void cancel(CvRunner *runner)
{
    const WorktreeRunner *gate = (WorktreeRunner *)runner;

    if (gate->entering)
        gate->entering->cancel(gate->entering);
    else
        gate->inner->cancel(gate->inner);
}

static void free_runner(CvRunner *runner)
{
    WorktreeRunner *gate = (WorktreeRunner *)runner;

    gate->inner->free(gate->inner);
    g_free(gate);
}

CvRunner *cv_worktree_runner_new(CvTask *task, CvRunner *inner)
{
    if (!task->worktree)
        return inner;

    WorktreeRunner *gate = g_new(WorktreeRunner, 1);

    *gate = (WorktreeRunner){
        .runner = {.start_turn = start_turn, .steer = steer, .cancel = cancel, .free = free_runner},
        .inner = inner,
        .task = task};
    return &gate->runner;
}
