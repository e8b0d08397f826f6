#include "runtime/task/lifecycle_hooks.h"

#include "runtime/task/answer.h"
#include "runtime/task/hooks.h"

/* A remote task's own hooks run on its worker, here and in cv_announce_ending. */
void cv_announce_answer(CvTask *task)
{
    if (task->is_remote || !task->agent->hooks)
        return;

    g_autofree char *answer = cv_answer_text(task);

    cv_task_notify(task, CV_STAGE_STOP, NULL, "{ss}", "stop_response", answer);
}

static void announce_error(CvTask *task, const GError *error)
{
    bool is_warning = cv_error_code_of(error) == CV_ERROR_MAX_ITERATIONS;
    g_autoptr(json_t) facts =
        json_pack("{ss so}", "notification_level", is_warning ? "warning" : "error",
                  "notification_message", cv_json_text(error->message));

    cv_task_notify(task, CV_STAGE_NOTIFICATION, NULL, "O", facts);
    cv_task_notify(task, is_warning ? CV_STAGE_MAX_ITERATIONS : CV_STAGE_ERROR, NULL, "O", facts);
}

void cv_announce_ending(CvTask *task)
{
    if (task->is_remote)
        return;
    if (task->result->error)
        announce_error(task, task->result->error);
    /* The root's session goes on after its turn. */
    if (task->parent)
        cv_task_notify(task, CV_STAGE_SESSION_END, NULL, "{ss}", "reason",
                       cv_status_name(task->lifecycle.outcome));
}

void cv_announce_result(CvTask *task)
{
    CvTask *parent = task->parent;

    cv_task_notify(parent, CV_STAGE_CHILD_END, NULL, "{ss ss ss ss ss ss}", "agent_name",
                   task->agent->config->name, "session_id", task->id, "task_id", task->id,
                   "parent_session_id", parent->id ? parent->id : task->tree->session_id,
                   "stop_response", task->result->output, "reason", cv_status_name(task->status));
}
