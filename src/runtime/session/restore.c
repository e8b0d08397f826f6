#include "runtime/session/restore.h"

#include <string.h>

#include "base/text.h"
#include "runtime/task/apply.h"
#include "runtime/task/grants.h"
#include "runtime/task/inbox.h"
#include "runtime/task/output.h"
#include "runtime/task/reports.h"
#include "runtime/task/spending.h"
#include "runtime/task/tree.h"
#include "runtime/task/worktree.h"
#include "runtime/tools/spawn.h"

/* A record without `last_read` is older than `is_reminder`, and its reminder began so. */
#define OLD_REMINDER "You were interrupted, and a call that was running may or may not have taken"

static void free_replay(void *data)
{
    CvReplayState *replay = data;

    g_string_free(replay->instruction, TRUE);
    json_decref(replay->ending);
    g_free(replay);
}

CvReplayState *cv_restoration_replay(const CvRestoration *restoration, CvTask *task)
{
    CvReplayState *replay = g_hash_table_lookup(restoration->replays, task);

    if (!replay) {
        replay = g_new(CvReplayState, 1);
        *replay = (CvReplayState){.instruction = g_string_new(NULL)};
        g_hash_table_insert(restoration->replays, task, replay);
    }
    return replay;
}

static void start_clock(CvTask *task, CvReplayState *replay, int64_t time_us)
{
    replay->has_run = true;
    replay->running_us = time_us;
    cv_account_set_clock(task, true, (uint64_t)time_us / 1000);
}

static void stop_clock(CvTask *task, CvReplayState *replay, int64_t time_us)
{
    if (replay->running_us > 0 && time_us > replay->running_us)
        task->result->runtime_ms += (uint64_t)(time_us - replay->running_us) / 1000;
    replay->running_us = 0;
    cv_account_set_clock(task, false, (uint64_t)time_us / 1000);
}

/* An external agent's call and a skill's are not taken up again, so the result of a task that one
 * of them was blocked on must come in a notice. */
static void release_from_call(CvTask *task, const CvReplayState *replay)
{
    if (!task->parent || !task->replay.is_open)
        return;

    const CvAgent *caller = task->parent->agent;

    if (replay->is_fork || caller->kind == CV_AGENT_HARNESS || caller->kind == CV_AGENT_EXTERNAL) {
        task->is_background = true;
        cv_task_set_report_owed(task, true);
    }
}

/* The time between one process's last record and the next process's first does not count. */
static void end_process(const CvRestoration *restoration)
{
    GHashTableIter iterator;
    void *task = NULL;
    void *replay = NULL;

    g_hash_table_iter_init(&iterator, restoration->replays);
    while (g_hash_table_iter_next(&iterator, &task, &replay)) {
        stop_clock(task, replay, restoration->last_time_us);
        release_from_call(task, replay);
    }
}

static CvTask *find_task(const CvTree *tree, const char *id)
{
    return id ? g_hash_table_lookup(tree->by_id, id) : tree->root;
}

static void restore_start(const CvRestoration *restoration, const CvEvent *record)
{
    CvTask *parent = find_task(restoration->tree, record->start.parent_id);
    CvTask *task = cv_tree_place(restoration->tree, parent, record);
    const char *call_id = record->resume_data.call_id;

    cv_restoration_replay(restoration, task)->is_fork = !call_id && !task->is_background;
    task->replay.needs_history_load = true;
    cv_spawn_note_origin(task, call_id);
}

/* An older record does not say which messages it read. If its text is not that of the first few,
 * all of them count as read. */
static uint64_t guess_last_read(const CvTask *task, const char *text)
{
    g_autofree char *read = g_strstrip(g_strdup(text));

    for (const GList *link = task->inbox.unread.head; link; link = link->next) {
        uint64_t id = ((const CvPost *)link->data)->id;
        g_autofree char *posted = cv_task_peek_inbox(task, 0, id);

        if (posted && strcmp(g_strstrip(posted), read) == 0)
            return id;
    }
    return task->inbox.last_posted;
}

static void prepare_message(CvTask *task, CvReplayState *replay, CvEvent *record)
{
    const CvMessage *message = record->message;
    CvResumeData *data = &record->resume_data;

    if (message->role == CV_ROLE_USER && !message->is_implicit && data->last_read == 0) {
        data->last_read = guess_last_read(task, message->text);
        data->is_reminder = g_str_has_prefix(message->text, OLD_REMINDER);
    }

    /* A reminder repeats the instruction, so only the messages that it read are new. */
    g_autofree char *read = data->is_reminder ? cv_task_peek_inbox(task, 0, data->last_read) : NULL;

    cv_secrets_note_masking(task->tree->tools.secrets);
    replay->has_answered = message->role == CV_ROLE_ASSISTANT && message->call_count == 0;
    if (message->role == CV_ROLE_ASSISTANT) /* The text stands for its deltas. */
        cv_transcript_append(&task->transcript, message->text, strlen(message->text));
    else if (task->agent->kind == CV_AGENT_HARNESS && !message->is_implicit)
        cv_text_append_paragraph(replay->instruction, data->is_reminder ? read : message->text);
}

/* A task that begins again has no call that waits for it, so it runs in the background. */
static void prepare_opening(CvTask *task, CvReplayState *replay, CvEvent *record)
{
    if (!task->replay.is_open) {
        if (record->resume_data.last_read == 0 && !replay->is_late && !task->replay.is_revived)
            record->resume_data.last_read = task->inbox.last_posted;
        task->is_background = task->parent != NULL;
        cv_task_set_report_owed(task, task->is_background);
        replay->has_run = false;
        replay->has_answered = false;
    }
    replay->is_late = false;
    g_clear_pointer(&replay->ending, json_decref);
}

/* The record was read from the store, so the result is committed and the status is final. */
static void restore_end(CvTask *task, CvReplayState *replay, const CvEvent *record)
{
    stop_clock(task, replay, record->time_us);
    cv_task_apply(task, record);
    task->status = task->result->status;
    if (task->status == CV_STATUS_COMPLETED)
        g_string_truncate(replay->instruction, 0);
    /* A task that ended early may be revived, and then needs its transcript. */
    if (!replay->ending)
        cv_transcript_clear(&task->transcript);
    cv_task_evict_output(task, record->number);
}

/* The time so far is charged to the budgets of the agent that hands over. */
static void restore_switch(CvTask *task, CvReplayState *replay, const CvEvent *record)
{
    bool is_running = replay->running_us > 0;

    g_string_truncate(replay->instruction, 0);
    stop_clock(task, replay, record->time_us);
    cv_task_apply(task, record);
    if (is_running)
        start_clock(task, replay, record->time_us);
}

static void restore_progress(CvTask *task, CvReplayState *replay, CvEvent *record)
{
    CvEventType type = record->type;
    bool is_status = type == CV_EVENT_TASK_STATUS;

    if (type == CV_EVENT_MESSAGE)
        prepare_message(task, replay, record);
    if (type == CV_EVENT_TURN_STARTED || (is_status && record->status == CV_STATUS_QUEUED))
        prepare_opening(task, replay, record);
    cv_task_apply(task, record);
    if (type == CV_EVENT_TURN_STARTED || (is_status && record->status == CV_STATUS_RUNNING))
        start_clock(task, replay, record->time_us);
    /* After a task's end, a note says that a stop has dropped the late message. */
    if (type == CV_EVENT_POSTED || type == CV_EVENT_NOTE)
        replay->is_late = type == CV_EVENT_POSTED && !task->replay.is_open;
    if (type == CV_EVENT_MAX_ITERATIONS)
        replay->max_iterations = record->max_iterations;
    if (type == CV_EVENT_ENDING) {
        json_decref(replay->ending);
        replay->ending = json_incref(record->details);
    }
    task->account.has_begun |= type == CV_EVENT_USAGE;
}

static void restore_question(const CvRestoration *restoration, CvTask *task, const CvEvent *record)
{
    int number = (int)cv_json_get_integer(record->details, "question", 0);

    task->tree->questions.asked = MAX(task->tree->questions.asked, number);
    if (record->type == CV_EVENT_QUESTION)
        g_hash_table_insert(restoration->open_questions, GINT_TO_POINTER(number), task);
    else
        g_hash_table_remove(restoration->open_questions, GINT_TO_POINTER(number));
}

static void restore_change(const CvRestoration *restoration, CvTask *task, CvEvent *record)
{
    CvReplayState *replay = cv_restoration_replay(restoration, task);

    cv_open_request_follow(&replay->request, task, record);
    if (record->type == CV_EVENT_QUESTION || record->type == CV_EVENT_QUESTION_CLOSED)
        restore_question(restoration, task, record);
    else if (record->type == CV_EVENT_WORKTREE)
        cv_task_restore_worktree(task, record->details);
    else if (record->type == CV_EVENT_AGENT_SWITCHED)
        restore_switch(task, replay, record);
    else if (cv_event_kinds[record->type].payload == CV_PAYLOAD_RESULT)
        restore_end(task, replay, record);
    else
        restore_progress(task, replay, record);
}

static bool restore_record(CvEvent *record, void *user)
{
    CvRestoration *restoration = user;

    if (record->type == CV_EVENT_SESSION_OPENED)
        end_process(restoration);
    else if (record->type == CV_EVENT_TASK_STARTED)
        restore_start(restoration, record);
    else if (record->type == CV_EVENT_QUEUE)
        json_object_update(restoration->queue, record->details);
    else if (record->type == CV_EVENT_SETTING)
        cv_tree_restore_grants(restoration->tree, record->details);
    else if (cv_event_kinds[record->type].is_replayed)
        restore_change(restoration, find_task(restoration->tree, record->task_id), record);
    restoration->last_time_us = record->time_us;
    return true;
}

CvRestoration cv_restore(CvTree *tree, CvDatabase *database)
{
    CvRestoration restoration = {.tree = tree,
                                 .replays = g_hash_table_new_full(NULL, NULL, NULL, free_replay),
                                 .open_questions = g_hash_table_new(NULL, NULL),
                                 .queue = json_object()};

    cv_database_scan(database, (CvRecordQuery){0}, restore_record, &restoration, NULL);
    end_process(&restoration);
    tree->root->replay.needs_history_load =
        cv_status_is_final(tree->root->status) || tree->root->replay.is_open;
    return restoration;
}

void cv_restoration_clear(CvRestoration *restoration)
{
    g_hash_table_unref(restoration->replays);
    g_hash_table_unref(restoration->open_questions);
    json_decref(restoration->queue);
}
