#include "view/task_table.h"

#include "base/text.h"
#include "core/value_codec.h"

enum {
    AGENT_CHARACTERS = 32,
    TITLE_CHARACTERS = 100,
};

static void free_row(void *data)
{
    CvRow *row = data;

    g_free(row->agent);
    g_free(row->title);
    g_free(row->activity);
    g_free(row->worker);
    g_free(row);
}

void cv_task_table_init(CvTaskTable *table)
{
    *table = (CvTaskTable){.rows = g_ptr_array_new_with_free_func(free_row),
                           .by_id = g_hash_table_new(NULL, NULL),
                           .worktrees = json_object()};
}

const CvRow *cv_task_table_find(const CvTaskTable *table, const char *id)
{
    return g_hash_table_lookup(table->by_id, id);
}

static CvRow *row_for(CvTaskTable *table, const CvEvent *event)
{
    CvRow *row = g_hash_table_lookup(table->by_id, event->task_id);

    if (row)
        return row;

    const char *title = event->task_id ? event->start.task : "";

    row = g_new(CvRow, 1);
    *row = (CvRow){.number = table->rows->len,
                   .agent = cv_text_one_line(event->agent, AGENT_CHARACTERS),
                   .title = cv_text_one_line(title, TITLE_CHARACTERS),
                   .status = CV_STATUS_QUEUED};
    if (row->number > 0)
        table->counts[CV_STATUS_QUEUED]++;
    g_ptr_array_add(table->rows, row);
    g_hash_table_insert(table->by_id, (void *)event->task_id, row);
    return row;
}

static void set_status(CvTaskTable *table, CvRow *row, CvStatus status, int64_t time_us)
{
    if (row->number > 0) {
        table->counts[row->status]--;
        table->counts[status]++;
    }
    row->status = status;
    if (status == CV_STATUS_RUNNING)
        row->started_us = time_us;
    else if (cv_status_is_final(status))
        row->started_us = 0;
}

/* Takes `activity`. */
static void set_activity(CvRow *row, char *activity)
{
    g_free(row->activity);
    row->activity = activity;
}

/* NOLINTNEXTLINE(readability-function-size): one switch lets the compiler check every kind. */
const CvRow *cv_task_table_apply(CvTaskTable *table, const CvEvent *event)
{
    CvRow *row = row_for(table, event);

    if (event->type != CV_EVENT_ENDING)
        row->last_us = event->time_us;
    switch (event->type) {
    case CV_EVENT_COMPACTION:
        if (event->compaction.status == CV_COMPACTION_STARTED)
            set_activity(row, g_strdup("compacting"));
        else
            set_activity(row, NULL);
        row->context = event->compaction.context;
        break;
    case CV_EVENT_AGENT_SWITCHED:
        g_free(row->agent);
        row->agent = cv_text_one_line(event->agent, AGENT_CHARACTERS);
        break;
    case CV_EVENT_ATTEMPT:
        g_free(row->worker);
        row->worker = cv_text_one_line(cv_member_text(event->details, "worker"), TITLE_CHARACTERS);
        break;
    case CV_EVENT_TOOL_DENIED:
        row->denials++;
        break;
    case CV_EVENT_USAGE:
        row->usage = event->usage.total;
        row->context = event->usage.context;
        cv_usage_add(&table->total, &event->usage.request);
        break;
    case CV_EVENT_TURN_STARTED:
        set_status(table, row, CV_STATUS_RUNNING, event->time_us);
        break;
    case CV_EVENT_TASK_STATUS:
        set_status(table, row, event->status, event->time_us);
        break;
    case CV_EVENT_TURN_ENDED:
    case CV_EVENT_TASK_FINISHED:
        set_status(table, row, event->result->status, event->time_us);
        set_activity(row, NULL);
        /* The root's result is for one turn. A task's replaces any that it had. */
        if (event->task_id)
            row->runtime_ms = event->result->runtime_ms;
        else
            row->runtime_ms += event->result->runtime_ms;
        break;
    case CV_EVENT_WORKTREE:
        json_object_set(table->worktrees, cv_member_text(event->details, "branch"), event->details);
        break;
    case CV_EVENT_TEXT:
    case CV_EVENT_REASONING:
    case CV_EVENT_TOOL_RESULT:
    case CV_EVENT_INTERRUPTED:
        set_activity(row, NULL);
        break;
    case CV_EVENT_TOOL_CALL:
        set_activity(row, cv_tool_call_summary(event->tool.call->name, event->tool.call->arguments,
                                               TITLE_CHARACTERS));
        break;
    case CV_EVENT_PAUSED:
        set_activity(row, event->note ? cv_text_one_line(event->note, TITLE_CHARACTERS) : NULL);
        break;
    case CV_EVENT_RETRY:
        set_activity(row, g_strdup("waiting to retry"));
        break;
    case CV_EVENT_MESSAGE:
    case CV_EVENT_FALLBACK:
    case CV_EVENT_NOTE:
    case CV_EVENT_QUESTION:
    case CV_EVENT_QUESTION_CLOSED:
    case CV_EVENT_OVERVIEW:
    case CV_EVENT_BUDGET_EXCEEDED:
    case CV_EVENT_MAX_ITERATIONS:
    case CV_EVENT_TASK_STARTED:
    case CV_EVENT_TASK_REPORTED:
    case CV_EVENT_POSTED:
    case CV_EVENT_REQUEST:
    case CV_EVENT_CHECKPOINT:
    case CV_EVENT_FILE_CHANGED:
    case CV_EVENT_HARNESS_SAVED:
    case CV_EVENT_CHARGE:
    case CV_EVENT_QUEUE:
    case CV_EVENT_ENDING:
    case CV_EVENT_SETTING:
    case CV_EVENT_SESSION_OPENED:
    case CV_EVENT_SESSION_FINISHED:
        break;
    }
    return row;
}

void cv_task_table_clear(CvTaskTable *table)
{
    g_ptr_array_unref(table->rows);
    g_hash_table_unref(table->by_id);
    json_decref(table->worktrees);
}

uint64_t cv_row_runtime_ms(const CvRow *row)
{
    return cv_row_runtime_until_ms(row, g_get_real_time());
}

uint64_t cv_row_runtime_until_ms(const CvRow *row, int64_t time_us)
{
    int64_t running_us = row->started_us > 0 ? time_us - row->started_us : 0;

    return row->runtime_ms + (uint64_t)MAX(running_us, 0) / 1000;
}
