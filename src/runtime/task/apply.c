#include "runtime/task/apply.h"

#include <string.h>

#include "core/value_codec.h"
#include "runtime/task/answer.h"
#include "runtime/task/inbox.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/task/spending.h"

static void extend_span(CvTask *task, const CvEvent *record)
{
    if (task->replay.span.first == 0)
        task->replay.span.first = record->number;
    task->replay.span.last = record->number;
}

static void apply_start(CvTask *task, const CvEvent *record)
{
    const char *message = record->resume_data.message;

    task->replay.first_record = record->number;
    task->replay.unread_text = cv_task_scrub(task, message ? message : record->start.task);
    cv_task_add_to_inbox(task, record->number, task->replay.unread_text);
}

/* Usage adds up over all of a task's work. So does time, except that the root's is of one turn. */
static void renew_result(CvTask *task)
{
    g_autoptr(CvResult) earlier = task->result;

    task->result = cv_result_new();
    task->result->usage = earlier->usage;
    task->result->runtime_ms = task->parent ? earlier->runtime_ms : 0;
    if (task->replay.is_revived) {
        cv_result_inherit_receipt(task->result, earlier);
    } else {
        cv_transcript_clear(&task->transcript);
        cv_answer_state_clear(&task->answer);
    }
    task->replay.is_revived = false;
}

/* The task is open already if a resumed session only says that its work goes on. */
static void apply_opening(CvTask *task, const CvEvent *record)
{
    if (!task->replay.is_open)
        renew_result(task);
    task->replay.is_open = true;
    task->status = CV_STATUS_QUEUED;
    task->lifecycle.outcome = CV_STATUS_COMPLETED;
    g_clear_error(&task->result->error);
    cv_task_remove_from_inbox(task, record->resume_data.last_read);
}

/* The user may also stop a task that ended as suspended. That leaves its result as it is. */
static void apply_ending(CvTask *task, const CvEvent *record)
{
    if (!task->replay.is_open)
        return;
    g_clear_error(&task->result->error);
    task->result->error = cv_error_decode(json_object_get(record->details, "error"));
    task->lifecycle.outcome = task->result->error ? CV_STATUS_FAILED : CV_STATUS_STOPPED;
}

/* The status is left as it is, because it becomes final only once the record is committed. */
static void apply_result(CvTask *task, const CvEvent *record)
{
    g_autoptr(CvResult) earlier = task->result;

    task->result = cv_result_ref(record->result);
    task->lifecycle.outcome = record->result->status;
    task->replay.is_open = false;
    task->stored_output.record = record->number;
}

static void apply_message(CvTask *task, const CvEvent *record)
{
    extend_span(task, record);
    g_clear_pointer(&task->replay.unread_text, g_free);
    cv_task_remove_from_inbox(task, record->resume_data.last_read);
    if (record->resume_data.is_reminder) /* It repeats the messages before it. */
        cv_harness_history_settle(&task->harness_history, NULL);
    if (record->message->role == CV_ROLE_ASSISTANT) {
        cv_transcript_settle(&task->transcript);
        g_clear_pointer(&task->replay.children_by_call, g_hash_table_unref);
    } else if (task->agent->kind == CV_AGENT_HARNESS) {
        cv_harness_history_add(&task->harness_history, record->message->text);
    }
}

/* A harness runs its commands itself, so their records have no `may_change_files`. */
static void apply_tool_result(CvTask *task, const CvEvent *record)
{
    extend_span(task, record);
    cv_task_learn_versions(task, record->resume_data.file_versions);
    if (record->resume_data.may_change_files ||
        (task->agent->kind == CV_AGENT_HARNESS && strcmp(record->tool.call->name, "shell") == 0))
        task->result->has_unlisted_changes = true;
}

static void apply_usage(CvTask *task, const CvEvent *record)
{
    task->context = record->usage.context;
    cv_usage_add(&task->result->usage, &record->usage.request);
    cv_usage_add(&task->tree->total, &record->usage.request);
    cv_account_charge(task, &record->usage.request);
}

/* A harness shares its history with no other agent, so the conversation then starts afresh. */
static void apply_switch(CvTask *task, const CvEvent *record)
{
    const CvAgent *agent = cv_roster_find(task->tree->roster, record->agent);

    if (task->agent->kind == CV_AGENT_HARNESS || agent->kind == CV_AGENT_HARNESS) {
        cv_harness_history_clear(&task->harness_history);
        task->replay.first_record = record->number;
    }
    task->agent = agent;
    cv_account_rebind(task);
}

/* NOLINTNEXTLINE(readability-function-size): one switch lets the compiler check every kind. */
void cv_task_apply(CvTask *task, const CvEvent *record)
{
    cv_answer_note_record(task, record);
    switch (record->type) {
    case CV_EVENT_TASK_STARTED:
        apply_start(task, record);
        break;
    case CV_EVENT_TURN_STARTED:
        apply_opening(task, record);
        break;
    case CV_EVENT_TASK_STATUS:
        if (record->status == CV_STATUS_QUEUED)
            apply_opening(task, record);
        task->status = record->status;
        break;
    case CV_EVENT_ENDING:
        apply_ending(task, record);
        break;
    case CV_EVENT_TURN_ENDED:
    case CV_EVENT_TASK_FINISHED:
        apply_result(task, record);
        break;
    case CV_EVENT_TASK_REPORTED:
        cv_task_set_report_owed(task, task->reports.is_owed && task->replay.is_open);
        break;
    case CV_EVENT_INTERRUPTED:
    case CV_EVENT_RETRY:
        task->replay.is_revived = !task->replay.is_open;
        cv_transcript_abandon(&task->transcript);
        break;
    case CV_EVENT_POSTED:
        cv_task_add_to_inbox(task, record->number, record->note);
        break;
    case CV_EVENT_MESSAGE:
        apply_message(task, record);
        break;
    case CV_EVENT_TOOL_CALL:
        extend_span(task, record);
        break;
    case CV_EVENT_TOOL_RESULT:
        apply_tool_result(task, record);
        break;
    case CV_EVENT_COMPACTION:
        extend_span(task, record);
        task->context = record->compaction.context;
        break;
    case CV_EVENT_USAGE:
        apply_usage(task, record);
        break;
    case CV_EVENT_CHARGE:
        cv_account_restore_charge(task, record->details);
        break;
    case CV_EVENT_TOOL_DENIED:
        g_ptr_array_add(task->result->denials, cv_denial_ref(record->denial));
        break;
    case CV_EVENT_FILE_CHANGED:
        g_ptr_array_add(task->result->changed_files, g_strdup(record->note));
        break;
    case CV_EVENT_NOTE:
        if (record->resume_data.is_on_receipt)
            g_ptr_array_add(task->result->notes, g_strdup(record->note));
        break;
    case CV_EVENT_AGENT_SWITCHED:
        apply_switch(task, record);
        break;
    case CV_EVENT_HARNESS_SAVED:
        cv_harness_history_settle(&task->harness_history, record->note);
        break;
    case CV_EVENT_ATTEMPT:
        task->worker = g_intern_string(cv_json_get_text(record->details, "worker"));
        break;
    /* These describe state that lives outside the task. runtime/session/restore.c rebuilds that. */
    case CV_EVENT_SESSION_OPENED:
    case CV_EVENT_SETTING:
    case CV_EVENT_QUEUE:
    case CV_EVENT_QUESTION:
    case CV_EVENT_QUESTION_CLOSED:
    case CV_EVENT_WORKTREE:
    case CV_EVENT_REQUEST:
    case CV_EVENT_CHECKPOINT:
    case CV_EVENT_PAUSED:
    case CV_EVENT_MAX_ITERATIONS:
    /* These are only for listeners. */
    case CV_EVENT_TEXT:
    case CV_EVENT_REASONING:
    case CV_EVENT_FALLBACK:
    case CV_EVENT_OVERVIEW:
    case CV_EVENT_BUDGET_EXCEEDED:
    case CV_EVENT_SESSION_FINISHED:
        break;
    }
}
