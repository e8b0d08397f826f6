#include "remote/session/attempt.h"

#include <string.h>

#include "core/value_codec.h"
#include "remote/rules.h"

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

/* Returns the part of the inbox that the worker has not been sent, or JSON null. */
static json_t *take_unposted(CvSessionAttempt *attempt)
{
    const GString *inbox = attempt->task->inbox.text;

    if (!inbox || inbox->len <= attempt->posted_length)
        return json_null();

    const char *text = inbox->str + attempt->posted_length;

    attempt->posted_length = inbox->len;
    return cv_json_text(text + strspn(text, "\n"));
}

void cv_session_attempt_send_job(CvSessionAttempt *attempt, json_t *job)
{
    attempt->has_job = true;
    json_object_set_new(job, "rules", pack_rules(attempt->task));
    json_object_set_new(job, "inbox", take_unposted(attempt));
    tell(attempt, add_standing(attempt, job));
}

void cv_session_attempt_send_inbox(CvSessionAttempt *attempt)
{
    if (attempt->has_job)
        tell(attempt, json_pack("{ss so}", "type", "post", "inbox", take_unposted(attempt)));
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
