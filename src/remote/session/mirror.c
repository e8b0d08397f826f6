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
static void copy(CvTask *task, CvEvent *record)
{
    record->session_id = task->tree->session_id;
    record->task_id = task->id;
    record->agent = task->agent->config->name;
    cv_task_record(task, cv_event_ref(record));
}

/* A message leaves the inbox only now, so that an unread message is never lost with a worker. If
 * the worker's masking has changed the text, everything that was sent counts as read. */
static void note_reading(CvSessionAttempt *attempt, const char *text)
{
    const GString *inbox = attempt->task->inbox.text;

    if (*attempt->message) {
        g_clear_pointer(attempt->message, g_free);
        return;
    }
    if (!inbox)
        return;

    size_t blank = strspn(inbox->str, "\n");
    size_t sent = MIN(attempt->posted_length, inbox->len);
    size_t length =
        g_str_has_prefix(inbox->str + blank, text) ? MIN(blank + strlen(text), sent) : sent;

    cv_task_shorten_inbox(attempt->task, length);
    attempt->posted_length -= length;
}

static void note_message(CvSessionAttempt *attempt, CvMessage *message)
{
    CvTask *task = attempt->task;
    bool is_told = message->role == CV_ROLE_USER && !message->is_implicit;

    if (is_told)
        note_reading(attempt, message->text);
    if (message->role == CV_ROLE_ASSISTANT) {
        attempt->knows_allowance = false;
        g_clear_pointer(&task->replay.children_by_call, g_hash_table_unref);
    }
    if (is_told && task->agent->driver)
        cv_task_note_harness_message(task, message->text);
    else if (message->role != CV_ROLE_NOTICE)
        cv_task_note_message(task, message);
}

/* Task tools run in the session, so their effects are never lost with a worker. */
static void note_call(CvTask *task, CvEvent *record)
{
    CvInvocation probe = {0};

    cv_toolbox_bind(task->agent->toolbox, record->tool.call->name, &probe, NULL);
    json_decref(record->facts);
    record->facts = record->needs_sync && !cv_task_tools_include(&probe)
                        ? json_pack("{sb}", "has_effect", true)
                        : NULL;
    copy(task, record);
}

static void note_result(const CvSessionAttempt *attempt, CvEvent *record)
{
    g_autofree char *call_id = NULL;
    GSList *reports = NULL;

    g_hash_table_steal_extended(attempt->reports, record->tool.call->id, (void **)&call_id,
                                (void **)&reports);
    cv_task_learn_versions(attempt->task, json_object_get(record->facts, "file_versions"));
    copy(attempt->task, record);
    cv_task_record_reports(reports);
}

/* A CLI reserves no budget, so this is the first chance to enforce its budgets. It is also the only
 * place where the session learns whether the worker's model has a price. */
static void note_usage(CvSessionAttempt *attempt, const CvEvent *record)
{
    CvTask *task = attempt->task;
    g_autoptr(GError) error = NULL;

    cv_reservation_note_usage(attempt->claim, &record->usage.request);
    cv_task_note_usage(task, &record->usage.request, record->usage.context);
    if (record->usage.request.unpriced > 0 && cv_account_limits_cost(task))
        error = cv_unpriced_error("its model");
    else if (task->agent->driver)
        error = cv_account_check(task);
    if (error)
        cv_task_fail(task, error);
}

static void note_switch(const CvSessionAttempt *attempt, CvEvent *record, const char *name)
{
    CvTask *task = attempt->task;
    const CvAgent *agent = cv_roster_find(task->tree->roster, name);

    if (!agent || !agent->system_prompt || !agent->fallback_chain || !task->agent->fallback_chain ||
        attempt->claim->is_granted || attempt->claim->obstacle) {
        cv_peer_channel_cut(attempt->channel, "it made a handoff that this team does not have");
        return;
    }
    task->agent = agent;
    cv_account_rebind(task);
    copy(task, record);
}

/* The task is still ending on the worker, but its calls and children here must end now. */
static void note_ending(CvTask *task, const json_t *details)
{
    g_autoptr(GError) error = cv_error_decode(json_object_get(details, "error"));

    if (error)
        cv_task_fail(task, error);
}

static void note_remark(CvTask *task, const CvEvent *record)
{
    if (json_is_true(json_object_get(record->facts, "is_on_receipt")))
        cv_task_note_remark(task, record->note);
    else
        cv_task_tell_user(task, record->note);
}

static void note_record(CvSessionAttempt *attempt, CvEvent *record, const json_t *message)
{
    CvTask *task = attempt->task;

    cv_open_request_follow(&attempt->request, task, record);
    switch (record->type) {
    case CV_EVENT_MESSAGE:
        note_message(attempt, record->message);
        break;
    case CV_EVENT_TOOL_CALL:
        note_call(task, record);
        break;
    case CV_EVENT_TOOL_RESULT:
        note_result(attempt, record);
        break;
    case CV_EVENT_TOOL_DENIED:
        cv_task_note_denial(task, cv_denial_ref(record->denial));
        break;
    case CV_EVENT_USAGE:
        note_usage(attempt, record);
        break;
    case CV_EVENT_RETRY:
        cv_task_note_retry(task, record->retry.reason, record->retry.delay_ms);
        break;
    case CV_EVENT_COMPACTION:
        attempt->knows_allowance = false;
        task->context = record->compaction.context;
        copy(task, record);
        break;
    case CV_EVENT_REQUEST:
    case CV_EVENT_CHECKPOINT:
    case CV_EVENT_FALLBACK:
    case CV_EVENT_PAUSED:
    case CV_EVENT_MAX_ITERATIONS:
        copy(task, record);
        break;
    case CV_EVENT_AGENT_SWITCHED:
        note_switch(attempt, record, cv_member_text(message, "agent"));
        break;
    case CV_EVENT_NOTE:
        note_remark(task, record);
        break;
    case CV_EVENT_FILE_CHANGED:
        cv_task_note_changed_file(task, record->note);
        break;
    case CV_EVENT_HARNESS_SAVED:
        cv_task_note_harness_saved(task, record->note);
        break;
    case CV_EVENT_QUESTION_CLOSED:
        cv_rpcs_close_question(attempt, cv_json_get_integer(record->details, "question", 0));
        break;
    case CV_EVENT_TASK_STATUS:
        if (record->status == CV_STATUS_RUNNING)
            cv_task_note_running(task);
        break;
    case CV_EVENT_ENDING:
        note_ending(task, record->details);
        break;
    default:
        break;
    }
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
