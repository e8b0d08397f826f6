#include "remote/session/mirror.h"

#include <string.h>

#include "core/value_codec.h"
#include "remote/session/rpc.h"
#include "runtime/task/inbox.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/task/spending.h"
#include "runtime/tools/task_tools.h"

/* Records a worker's record as the task's own. */
static void copy(CvTask *task, CvEvent *record, const CvAgent *agent)
{
    record->session_id = task->tree->session_id;
    record->task_id = task->id;
    record->agent = agent->config->name;
    cv_task_record(task, cv_event_ref(record));
}

/* A message leaves the inbox only now, so that one which no worker has read is never lost. The
 * first message of a turn came with the job, and the session has taken that one already. */
static void note_message(CvSessionAttempt *attempt, const CvEvent *record)
{
    CvMessage *message = record->message;
    uint64_t last_read = record->resume_data.last_read;
    bool is_told = message->role == CV_ROLE_USER && !message->is_implicit;

    if (is_told && *attempt->message)
        g_clear_pointer(attempt->message, g_free);
    else if (is_told)
        cv_task_remove_from_inbox(attempt->task,
                                  MIN(last_read ? last_read : UINT64_MAX, attempt->last_sent));
    attempt->knows_bytes_left &= message->role != CV_ROLE_ASSISTANT;
    if (message->role != CV_ROLE_NOTICE) /* The session recorded the notice as it gave it. */
        cv_task_note_message(attempt->task, message);
}

/* Task tools run in the session, so their effects are never lost with a worker. */
static void note_call(CvTask *task, CvEvent *record)
{
    CvInvocation probe = {0};

    cv_toolbox_bind(task->agent->toolbox, record->tool.call->name, &probe, NULL);
    record->resume_data.has_effect = record->needs_sync && !cv_task_tools_include(&probe);
    copy(task, record, task->agent);
}

static void note_result(const CvSessionAttempt *attempt, CvEvent *record)
{
    g_autofree char *call_id = NULL;
    GSList *reports = NULL;

    g_hash_table_steal_extended(attempt->reports, record->tool.call->id, (void **)&call_id,
                                (void **)&reports);
    copy(attempt->task, record, attempt->task->agent);
    cv_task_record_reports(reports);
}

/* A CLI reserves no budget, so this is the first chance to enforce its budgets. It is also the only
 * place where the session learns whether the worker's model has a price. */
static void note_usage(CvSessionAttempt *attempt, const CvEvent *record)
{
    CvTask *task = attempt->task;
    g_autoptr(GError) error = NULL;

    cv_reservation_note_usage(attempt->reservation, &record->usage.request);
    cv_task_note_usage(task, &record->usage.request, record->usage.context,
                       record->resume_data.request);
    if (record->usage.request.unpriced > 0 && cv_account_limits_cost(task))
        error = cv_unpriced_error("its model");
    else if (task->agent->kind == CV_AGENT_HARNESS)
        error = cv_account_check(task);
    if (error)
        cv_task_fail(task, error);
}

static void note_switch(const CvSessionAttempt *attempt, CvEvent *record, const char *name)
{
    CvTask *task = attempt->task;
    const CvAgent *agent = cv_roster_find(task->tree->roster, name);

    if (!agent || !agent->is_prepared || agent->kind != CV_AGENT_MODEL ||
        task->agent->kind != CV_AGENT_MODEL || attempt->reservation->is_granted ||
        attempt->reservation->obstacle) {
        cv_peer_channel_cut(attempt->channel, "it made a handoff that this team does not have");
        return;
    }
    copy(task, record, agent);
}

/* The task is still ending on the worker, but its calls and children here must end now. */
static void note_ending(CvTask *task, const json_t *details)
{
    g_autoptr(GError) error = cv_error_decode(json_object_get(details, "error"));

    if (error)
        cv_task_fail(task, error);
}

/* A kind that needs no check is recorded as it is. */
static void note_record(CvSessionAttempt *attempt, CvEvent *record, const json_t *message)
{
    CvTask *task = attempt->task;
    CvEventType type = record->type;

    if (!cv_event_kinds[type].is_from_workers)
        return;
    cv_open_request_follow(&attempt->request, task, record);
    attempt->knows_bytes_left &= type != CV_EVENT_COMPACTION;
    if (type == CV_EVENT_MESSAGE)
        note_message(attempt, record);
    else if (type == CV_EVENT_TOOL_CALL)
        note_call(task, record);
    else if (type == CV_EVENT_TOOL_RESULT)
        note_result(attempt, record);
    else if (type == CV_EVENT_USAGE)
        note_usage(attempt, record);
    else if (type == CV_EVENT_RETRY)
        cv_task_note_retry(task, record->retry.reason, record->retry.delay_ms);
    else if (type == CV_EVENT_AGENT_SWITCHED)
        note_switch(attempt, record, cv_member_text(message, "agent"));
    else if (type == CV_EVENT_NOTE && record->resume_data.is_on_receipt)
        cv_task_note_remark(task, record->note);
    else if (type == CV_EVENT_NOTE)
        cv_task_tell_user(task, record->note);
    else if (type == CV_EVENT_FILE_CHANGED)
        cv_task_note_changed_file(task, record->note);
    else if (type == CV_EVENT_QUESTION_CLOSED)
        cv_rpcs_close_question(attempt, cv_json_get_integer(record->details, "question", 0));
    else if (type == CV_EVENT_TASK_STATUS && record->status == CV_STATUS_RUNNING)
        cv_task_note_running(task);
    else if (type == CV_EVENT_ENDING)
        note_ending(task, record->details);
    else if (type != CV_EVENT_TASK_STATUS) /* The session decides the other statuses itself. */
        copy(task, record, task->agent);
}

void cv_mirror_event(CvSessionAttempt *attempt, json_t *message)
{
    g_autoptr(CvEvent) record = cv_event_unpack(message);
    const char *text = cv_member_text(message, "text");

    if (record)
        note_record(attempt, record, message);
    else if (cv_json_text_is(message, "kind", cv_event_kinds[CV_EVENT_TEXT].name))
        cv_task_note_delta(attempt->task, CV_CHANNEL_TEXT, text, strlen(text));
    else if (cv_json_text_is(message, "kind", cv_event_kinds[CV_EVENT_REASONING].name))
        cv_task_note_delta(attempt->task, CV_CHANNEL_REASONING, text, strlen(text));
    else
        cv_peer_channel_cut(attempt->channel, CV_PEER_CHANNEL_MALFORMED);
}
