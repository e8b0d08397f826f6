#include "remote/session/attempt.h"

#include <string.h>

#include "core/value_codec.h"
#include "remote/rules.h"
#include "runtime/task/inbox.h"

/* Takes `message`. */
static void tell(const CvSessionAttempt *attempt, json_t *message)
{
    if (attempt->channel && attempt->has_job)
        cv_peer_channel_send(attempt->channel, message);
    else
        json_decref(message);
}

/* Adds the facts about the task's place in the tree that a worker lacks. Returns `message`. */
static json_t *add_standing(const CvSessionAttempt *attempt, json_t *message)
{
    const CvTask *task = attempt->task;

    json_object_update_new(
        message,
        json_pack("{sb sb}", "may_ask", cv_task_may_ask(task), "has_open_children",
                  task->lifecycle.live_children > 0 || task->reports.unreported.length > 0));
    return message;
}

static json_t *pack_rules(const CvTask *task)
{
    return cv_rules_pack(task->tree->policy, task->tree->tools.directory);
}

/* Adds to `message` what the worker has not had of the inbox, and returns `message`. */
static json_t *add_inbox(CvSessionAttempt *attempt, json_t *message)
{
    g_autofree char *text = cv_task_peek_inbox(attempt->task, attempt->last_sent, UINT64_MAX);

    json_object_set_new(message, "inbox", cv_json_text(text ? text + strspn(text, "\n") : NULL));
    if (text) {
        attempt->last_sent = attempt->task->inbox.last_posted;
        json_object_set_new(message, "inbox_id", json_integer((json_int_t)attempt->last_sent));
    }
    return message;
}

void cv_session_attempt_send_job(CvSessionAttempt *attempt, json_t *job)
{
    attempt->has_job = true;
    json_object_set_new(job, "rules", pack_rules(attempt->task));
    tell(attempt, add_standing(attempt, add_inbox(attempt, job)));
}

void cv_session_attempt_send_inbox(CvSessionAttempt *attempt)
{
    if (attempt->has_job)
        tell(attempt, add_inbox(attempt, json_pack("{ss}", "type", "post")));
}

void cv_session_attempt_send_rules(CvSessionAttempt *attempt)
{
    tell(attempt, json_pack("{ss so}", "type", "rules", "rules", pack_rules(attempt->task)));
}

void cv_session_attempt_cancel_rpcs(const CvSessionAttempt *attempt)
{
    for (const GList *link = attempt->rpcs.head; link; link = link->next) {
        CvRpc *rpc = link->data;

        if (rpc->cancel)
            rpc->cancel(rpc);
    }
}

void cv_session_attempt_cancel(CvSessionAttempt *attempt)
{
    tell(attempt, json_pack("{ss so*}", "type", "cancel", "error",
                            cv_error_encode(attempt->task->result->error)));
    cv_session_attempt_cancel_rpcs(attempt);
}

void cv_rpc_begin(CvRpc *rpc, CvSessionAttempt *attempt, const json_t *request)
{
    rpc->attempt = attempt;
    rpc->id = cv_json_get_integer(request, "id", 0);
    g_queue_push_tail(&attempt->rpcs, rpc);
}

void cv_rpc_hold(const CvRpc *rpc)
{
    tell(rpc->attempt, json_pack("{ss sI}", "type", "held", "id", rpc->id));
}

void cv_rpc_end(CvRpc *rpc, json_t *reply)
{
    CvSessionAttempt *attempt = rpc->attempt;

    json_object_update_new(reply, json_pack("{ss sI}", "type", "reply", "id", rpc->id));
    tell(attempt, add_standing(attempt, reply));
    g_queue_remove(&attempt->rpcs, rpc);
    cv_soon_schedule(attempt->wake);
}
