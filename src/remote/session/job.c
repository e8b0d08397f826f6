#include "remote/session/job.h"

#include "core/value_codec.h"
#include "remote/session/attempt_log.h"
#include "runtime/harness/delegation.h"
#include "runtime/task/answer.h"
#include "runtime/task/worktree.h"

/* From the root down. Their hooks guard the calls of the tasks below them. */
static json_t *list_guardians(const CvTask *task)
{
    json_t *names = json_array();

    for (; task->parent; task = task->parent) {
        if (task->delegator->hooks)
            json_array_insert_new(names, 0, cv_json_text(task->delegator->config->name));
    }
    return names;
}

/* A CLI keeps its sessions on its own machine, so anywhere else it must be retold them. */
static void add_harness_history(json_t *job, const CvAssignment *assignment, const CvPast *past)
{
    CvHarnessHistory *history = &assignment->task->harness_history;
    char **message = assignment->message;
    bool is_elsewhere =
        !cv_past_attempt_is(past, "ended") ||
        g_strcmp0(cv_attempt_mailbox(past->attempt), cv_tether_peer(assignment->tether)) != 0;

    if (is_elsewhere && past->conversation && past->conversation->len > 0) {
        g_autofree char *news = *message;

        *message = cv_past_retell(past, news);
        cv_harness_history_clear(history);
    }
    /* One that leads hears of its tasks as its turn starts. */
    cv_leading_give_notice(assignment->task);
    cv_json_set_text(job, "harness_session", history->session);
    cv_json_set_text(job, "harness_unsaved", history->unsaved ? history->unsaved->str : NULL);
}

json_t *cv_job_make(const CvAssignment *assignment, const CvPast *past, bool is_resuming)
{
    const CvTask *task = assignment->task;
    const CvWorktree *worktree = cv_task_worktree(task);
    json_t *job = json_pack("{ss ss ss so so so* sb}", "type", "job", "session",
                            task->tree->session_id, "task", task->id, "guardians",
                            list_guardians(task), "context", cv_context_encode(task->context),
                            "file_versions", json_deep_copy(task->file_versions), "has_budgets",
                            task->account.budgets != NULL);

    if (task->agent->driver) {
        add_harness_history(job, assignment, past);
    } else {
        json_object_set_new(job, "records", cv_past_pack(past));
        json_object_set_new(job, "is_resuming", json_boolean(is_resuming && !*assignment->message));
    }
    json_object_set_new(job, "answer", cv_answer_state_encode(&task->answer));
    json_object_set_new(job, "working_models", cv_limiters_list_working(task->tree->limiters));
    cv_json_set_text(job, "follows", cv_attempt_id(past->attempt));
    json_object_set_new(job, "depth", json_integer(task->depth));
    cv_json_set_text(job, "title", task->title);
    cv_json_set_text(job, "message", *assignment->message);
    cv_json_set_text(job, "worktree_title", worktree ? worktree->title : NULL);
    return job;
}
