#include "runtime/session/runners.h"

#include "runtime/agent/agent_loop.h"
#include "runtime/harness/runner.h"
#include "runtime/task/start_hooks_runner.h"
#include "runtime/task/worktree_runner.h"

CvRunner *cv_runner_new(CvTask *task)
{
    CvDispatch *dispatch = task->tree->dispatch;

    if (task->is_remote)
        return cv_worktree_runner_new(task, dispatch->new_runner(dispatch, task));

    CvRunner *runner = task->agent->kind == CV_AGENT_HARNESS ? cv_harness_runner_new(task)
                                                             : cv_agent_loop_new(task);

    return cv_worktree_runner_new(task, cv_start_hooks_runner_new(task, runner));
}
