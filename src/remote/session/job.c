#include "remote/session/job.h"

#include "core/value_codec.h"
#include "remote/session/attempt_log.h"
#include "runtime/harness/delegation.h"
#include "runtime/task/answer.h"
#include "runtime/task/worktree.h"

/* Lists the ancestors from the root down. Their hooks guard the calls of the tasks below them. */
static json_t *list_hook_ancestors(const CvTask *task)
{
    json_t *names = json_array();

    for (; task->parent; task = task->parent) {
        if (task->delegator->hooks)
            json_array_insert_new(names, 0, cv_json_text(task->delegator->config->name));
    }
    return names;
}

/* A CLI keeps its sessions on its own machine, so elsewhere the conversation must be retold. */
static void add_harness_history(json_t *job, const CvSessionAttempt *attempt,
                                const CvAttemptHistory *earlier)
{
    CvHarnessHistory *history = &attempt->task->harness_history;
    char **message = attempt->message;
    bool is_elsewhere = !cv_attempt_history_attempt_is(earlier, "ended") ||
                        g_strcmp0(cv_attempt_mailbox(earlier->attempt_record),
                                  cv_peer_channel_peer(attempt->channel)) != 0;

    if (is_elsewhere && earlier->conversation && earlier->conversation->len > 0) {
        g_autofree char *latest = *message;

        *message = cv_attempt_history_retell(earlier, latest);
        cv_harness_history_clear(history);
    }
    /* A CLI with sub-agents is told of their results as its turn starts. */
    cv_delegation_give_notice(attempt->task);
    cv_json_set_text(job, "harness_session", history->session);
    cv_json_set_text(job, "harness_unsaved", history->unsaved ? history->unsaved->str : NULL);
}

json_t *cv_job_make(const CvSessionAttempt *attempt, const CvAttemptHistory *earlier,
                    bool is_resuming)
{
    const CvTask *task = attempt->task;
    const CvWorktree *worktree = cv_task_worktree(task);
    json_t *job = json_pack("{ss ss ss so so so* sb}", "type", "job", "session",
                            task->tree->session_id, "task", task->id, "guardians",
                            list_hook_ancestors(task), "context", cv_context_encode(task->context),
                            "file_versions", json_deep_copy(task->file_versions), "has_budgets",
                            task->account.budgets != NULL);

    if (task->agent->kind == CV_AGENT_HARNESS) {
        add_harness_history(job, attempt, earlier);
    } else {
        json_object_set_new(job, "records", cv_attempt_history_pack(earlier));
        json_object_set_new(job, "is_resuming", json_boolean(is_resuming && !*attempt->message));
    }
    json_object_set_new(job, "answer", cv_answer_state_encode(&task->answer));
    json_object_set_new(job, "working_models",
                        cv_limiters_list_working(task->tree->services->limiters));
    cv_json_set_text(job, "follows", cv_attempt_id(earlier->attempt_record));
    json_object_set_new(job, "depth", json_integer(task->depth));
    cv_json_set_text(job, "title", task->title);
    cv_json_set_text(job, "message", *attempt->message);
    cv_json_set_text(job, "worktree_title", worktree ? worktree->title : NULL);
    return job;
}
