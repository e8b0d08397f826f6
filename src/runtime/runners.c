#include "runtime/runners.h"

#include "runtime/agent_loop.h"
#include "runtime/harness_runner.h"
#include "runtime/opening_runner.h"
#include "runtime/worktree_runner.h"

CvRunner *cv_runner_new(CvTask *task)
{
    CvDispatch *dispatch = task->tree->dispatch;

    if (task->is_remote)
        return cv_worktree_runner_new(task, dispatch->new_runner(dispatch, task));

    CvRunner *runner = task->agent->driver ? cv_harness_runner_new(task) : cv_agent_loop_new(task);

    return cv_worktree_runner_new(task, cv_opening_runner_new(task, runner));
}
