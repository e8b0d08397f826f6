#include "runtime/session/restore.h"

#include <string.h>

#include "base/text.h"
#include "runtime/task/answer.h"
#include "runtime/task/grants.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/output.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/task/spending.h"
#include "runtime/task/tree.h"
#include "runtime/task/unlisted_changes.h"
#include "runtime/task/worktree.h"
#include "runtime/tools/spawn.h"

const char cv_harness_reminder[] =
    "You were interrupted, and a call that was running may or may not have taken effect. Check "
    "what is done already, and then go on with this:\n\n";

static void free_replay(void *data)
{
    CvReplayState *replay = data;

    g_string_free(replay->unread, TRUE);
    g_string_free(replay->instruction, TRUE);
    json_decref(replay->ending);
    g_free(replay);
}

CvReplayState *cv_restoration_replay(const CvRestoration *restoration, CvTask *task)
{
    CvReplayState *replay = g_hash_table_lookup(restoration->traces, task);

    if (!replay) {
        replay = g_new(CvReplayState, 1);
        *replay = (CvReplayState){.unread = g_string_new(NULL), .instruction = g_string_new(NULL)};
        g_hash_table_insert(restoration->traces, task, replay);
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

/* A external agent's call and a skill's are not taken up again, so the result of a task that one of
 * them was blocked on must come in a notice. */
static void release_from_call(CvTask *task, const CvReplayState *replay)
{
    if (!task->parent || !replay->is_open)
        return;

    const CvAgent *caller = task->parent->agent;

    if (replay->is_fork || caller->driver || caller->config->is_external_root) {
        task->is_background = true;
        cv_task_set_report_owed(task, true);
    }
}

/* No time passes between one process's last record and the next one's first. */
static void end_process(const CvRestoration *restoration)
{
    GHashTableIter iterator;
    void *task = NULL;
    void *replay = NULL;

    g_hash_table_iter_init(&iterator, restoration->traces);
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
    CvReplayState *replay = cv_restoration_replay(restoration, task);
    const char *message = cv_json_get_text(record->facts, "message");
    const char *call_id = cv_json_get_text(record->facts, "call_id");
    g_autofree char *scrubbed = cv_task_scrub(task, message ? message : record->start.task);

    replay->is_open = true;
    replay->is_fork = !call_id && !task->is_background;
    task->replay.needs_history_load = true;
    task->replay.unread_text = g_strdup(scrubbed);
    g_string_assign(replay->unread, scrubbed);
    cv_spawn_note_origin(task, call_id);
}

/* It is open already if this is only a resumed session saying that the work goes on. */
static void restore_opening(CvTask *task, CvReplayState *replay)
{
    if (!replay->is_open) {
        if (!replay->is_late && !task->replay.is_revived)
            g_string_truncate(replay->unread, 0);
        cv_task_renew_result(task);
        task->is_background = task->parent != NULL;
        cv_task_set_report_owed(task, task->is_background);
        replay->has_run = false;
        replay->has_answered = false;
    }
    task->status = CV_STATUS_QUEUED;
    replay->is_open = true;
    replay->is_late = false;
    g_clear_pointer(&replay->ending, json_decref);
}

static void restore_status(CvTask *task, CvReplayState *replay, const CvEvent *record)
{
    if (record->status == CV_STATUS_QUEUED)
        restore_opening(task, replay);
    else if (record->status == CV_STATUS_RUNNING)
        start_clock(task, replay, record->time_us);
}

/* A reminder repeats the messages before it. */
static void restore_instruction(CvTask *task, CvReplayState *replay, const char *text)
{
    bool is_reminder = g_str_has_prefix(text, cv_harness_reminder);

    if (is_reminder) {
        g_string_truncate(replay->instruction, 0);
        cv_harness_history_settle(&task->harness_history, NULL);
    }
    cv_text_append_paragraph(replay->instruction,
                             text + (is_reminder ? strlen(cv_harness_reminder) : 0));
    cv_harness_history_add(&task->harness_history, text);
}

static void restore_reading(CvTask *task, CvReplayState *replay, const char *text)
{
    g_autofree char *taken = g_strchomp(g_strdup(text + strspn(text, "\n")));
    const char *posted = replay->unread->str + strspn(replay->unread->str, "\n");
    const char *rest = g_str_has_prefix(posted, taken) ? posted + strlen(taken) : "";
    GString *unread = g_string_new(cv_text_is_blank(rest) ? NULL : rest + strspn(rest, "\n"));

    g_string_free(replay->unread, TRUE);
    replay->unread = unread;
    if (task->agent->driver)
        restore_instruction(task, replay, text);
}

static void restore_message(CvTask *task, CvReplayState *replay, const CvMessage *message)
{
    cv_secrets_note_masking(task->tree->tools.secrets);
    g_clear_pointer(&task->replay.unread_text, g_free);
    replay->has_answered = message->role == CV_ROLE_ASSISTANT && message->call_count == 0;
    if (message->role == CV_ROLE_USER && !message->is_implicit)
        restore_reading(task, replay, message->text);
    if (message->role == CV_ROLE_NOTICE && task->agent->driver)
        restore_instruction(task, replay, message->text);
    if (message->role != CV_ROLE_ASSISTANT)
        return;
    cv_transcript_append(&task->transcript, message->text, strlen(message->text));
    cv_transcript_settle(&task->transcript);
    g_clear_pointer(&task->replay.children_by_call, g_hash_table_unref);
}

static void restore_usage(CvTask *task, const CvEvent *record)
{
    task->context = record->usage.context;
    task->account.has_begun = true;
    cv_usage_add(&task->result->usage, &record->usage.request);
    cv_usage_add(&task->tree->total, &record->usage.request);
    cv_account_charge(task, &record->usage.request);
}

static void restore_switch(CvTask *task, CvReplayState *replay, const CvEvent *record)
{
    const CvAgent *agent = cv_roster_find(task->tree->roster, record->agent);
    bool is_running = replay->running_us > 0;

    if (task->agent->driver || agent->driver)
        cv_task_forget(task, record->number);
    g_string_truncate(replay->instruction, 0);
    stop_clock(task, replay, record->time_us);
    task->agent = agent;
    cv_account_rebind(task);
    if (is_running)
        start_clock(task, replay, record->time_us);
}

static void restore_end(CvTask *task, CvReplayState *replay, const CvEvent *record)
{
    stop_clock(task, replay, record->time_us);
    replay->is_open = false;
    cv_result_unref(task->result);
    task->result = cv_result_ref(record->result);
    task->status = task->result->status;
    task->lifecycle.outcome = task->status;
    if (task->status == CV_STATUS_COMPLETED)
        g_string_truncate(replay->instruction, 0);
    /* One that ended early may be revived. */
    if (!replay->ending)
        cv_transcript_clear(&task->transcript);
    cv_task_evict_output(task, record->number);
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

static void restore_receipt(CvResult *result, const CvEvent *record)
{
    if (record->type == CV_EVENT_TOOL_DENIED)
        g_ptr_array_add(result->denials, cv_denial_ref(record->denial));
    else if (record->type == CV_EVENT_FILE_CHANGED)
        g_ptr_array_add(result->changed_files, g_strdup(record->note));
    else if (json_is_true(json_object_get(record->facts, "is_on_receipt")))
        g_ptr_array_add(result->notes, g_strdup(record->note));
}

/* What a task works with, as against how far it has got. */
static void restore_surroundings(CvTask *task, const CvEvent *record)
{
    switch (record->type) {
    case CV_EVENT_HARNESS_SAVED:
        cv_harness_history_settle(&task->harness_history, record->note);
        break;
    case CV_EVENT_TOOL_RESULT:
        cv_task_learn_versions(task, json_object_get(record->facts, "file_versions"));
        break;
    case CV_EVENT_CHARGE:
        cv_account_restore_charge(task, record->details);
        break;
    case CV_EVENT_WORKTREE:
        cv_task_restore_worktree(task, record->details);
        break;
    case CV_EVENT_SETTING:
        cv_tree_restore_grants(task->tree, record->details);
        break;
    default:
        break;
    }
}

static void restore_change(const CvRestoration *restoration, CvTask *task, const CvEvent *record)
{
    CvReplayState *replay = cv_restoration_replay(restoration, task);

    cv_task_extend_span(task, record);
    cv_open_request_follow(&replay->request, task, record);
    cv_answer_note_record(task, record);
    cv_unlisted_changes_follow(task, record);
    switch (record->type) {
    case CV_EVENT_TURN_STARTED:
        restore_opening(task, replay);
        start_clock(task, replay, record->time_us);
        break;
    case CV_EVENT_TASK_STATUS:
        restore_status(task, replay, record);
        break;
    case CV_EVENT_POSTED:
        replay->is_late = !replay->is_open;
        cv_text_append_paragraph(replay->unread, record->note);
        break;
    case CV_EVENT_MESSAGE:
        restore_message(task, replay, record->message);
        break;
    case CV_EVENT_INTERRUPTED:
        task->replay.is_revived = !replay->is_open;
        break;
    case CV_EVENT_USAGE:
        restore_usage(task, record);
        break;
    case CV_EVENT_COMPACTION:
        task->context = record->compaction.context;
        break;
    case CV_EVENT_TOOL_DENIED:
    case CV_EVENT_FILE_CHANGED:
        restore_receipt(task->result, record);
        break;
    case CV_EVENT_NOTE:
        replay->is_late =
            false; /* after its end, a note says that a stop has dropped the message */
        restore_receipt(task->result, record);
        break;
    case CV_EVENT_AGENT_SWITCHED:
        restore_switch(task, replay, record);
        break;
    case CV_EVENT_MAX_ITERATIONS:
        replay->max_iterations = record->max_iterations;
        break;
    case CV_EVENT_ENDING:
        json_decref(replay->ending);
        replay->ending = json_incref(record->details);
        break;
    case CV_EVENT_TURN_ENDED:
    case CV_EVENT_TASK_FINISHED:
        restore_end(task, replay, record);
        break;
    case CV_EVENT_TASK_REPORTED:
        cv_task_set_report_owed(task, task->reports.is_owed && replay->is_open);
        break;
    case CV_EVENT_QUESTION:
    case CV_EVENT_QUESTION_CLOSED:
        restore_question(restoration, task, record);
        break;
    default:
        restore_surroundings(task, record);
        break;
    }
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
    else
        restore_change(restoration, find_task(restoration->tree, record->task_id), record);
    restoration->last_time_us = record->time_us;
    return true;
}

CvRestoration cv_restore(CvTree *tree, CvDatabase *database)
{
    CvRestoration restoration = {.tree = tree,
                                 .traces = g_hash_table_new_full(NULL, NULL, NULL, free_replay),
                                 .open_questions = g_hash_table_new(NULL, NULL),
                                 .queue = json_object()};

    cv_database_scan(database, (CvRecordQuery){0}, restore_record, &restoration, NULL);
    end_process(&restoration);
    tree->root->replay.needs_history_load =
        cv_status_is_final(tree->root->status) ||
        cv_restoration_replay(&restoration, tree->root)->is_open;
    return restoration;
}

void cv_restoration_clear(CvRestoration *restoration)
{
    g_hash_table_unref(restoration->traces);
    g_hash_table_unref(restoration->open_questions);
    json_decref(restoration->queue);
}
