#include "cli/run/outcome.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"

/* This holds the outcome so far of a task or of the root. */
typedef struct {
    bool is_child_of_root;
    CvStatus status; /* This is final only once there is a result. */
    bool lacks_answer;
    size_t refused_now;     /* These spawns of the latest reply started no task. */
    size_t refused_earlier; /* No later spawn has made up for these earlier ones. */
} TaskTally;

struct CvOutcome {
    GHashTable *tallies;     /* The key is an interned task ID, or NULL for the root. */
    GHashTable *spawn_calls; /* These calls have started a task and have not ended. */
    size_t denials;
    CvResult *last_turn;
    bool is_from_earlier_run;
};

CvOutcome *cv_outcome_new(void)
{
    CvOutcome *outcome = g_new0(CvOutcome, 1);

    outcome->tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    outcome->spawn_calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return outcome;
}

static TaskTally *tally_of(CvOutcome *outcome, const char *task_id)
{
    char *key = (char *)g_intern_string(task_id);
    TaskTally *tally = g_hash_table_lookup(outcome->tallies, key);

    if (!tally) {
        tally = g_new0(TaskTally, 1);
        g_hash_table_insert(outcome->tallies, key, tally);
    }
    return tally;
}

/* A call's ID is unique only in its own conversation. */
static char *name_call(const char *caller_id, const char *call_id)
{
    return g_strconcat(caller_id ? caller_id : "", " ", call_id, NULL);
}

static void note_start(CvOutcome *outcome, const CvEvent *event)
{
    TaskTally *parent = tally_of(outcome, event->start.parent_id);
    const char *call_id = event->resume_data.call_id;

    tally_of(outcome, event->task_id)->is_child_of_root = !event->start.parent_id;
    if (parent->refused_earlier > 0)
        parent->refused_earlier--;
    if (call_id)
        g_hash_table_add(outcome->spawn_calls, name_call(event->start.parent_id, call_id));
}

/* A spawn that is refused again counts as a repeat of the earlier spawn, and is not added. */
static void note_reply(TaskTally *caller)
{
    caller->refused_earlier = MAX(caller->refused_earlier, caller->refused_now);
    caller->refused_now = 0;
}

static void note_tool_result(CvOutcome *outcome, const CvEvent *event)
{
    const char *tool = event->tool.call->name;
    g_autofree char *call = name_call(event->task_id, event->tool.call->id);
    bool has_started = g_hash_table_remove(outcome->spawn_calls, call);

    if (!has_started && event->tool.result->is_error &&
        (strcmp(tool, "run_background_agent") == 0 || strcmp(tool, "transfer_task") == 0))
        tally_of(outcome, event->task_id)->refused_now++;
}

static void note_result(CvOutcome *outcome, const CvEvent *event)
{
    TaskTally *tally = tally_of(outcome, event->task_id);

    tally->status = event->result->status;
    tally->lacks_answer = cv_result_lacks_answer(event->result);
    if (event->task_id)
        return;
    g_clear_pointer(&outcome->last_turn, cv_result_unref);
    outcome->last_turn = cv_result_ref(event->result);
    outcome->is_from_earlier_run = event->is_history;
}

void cv_outcome_apply(CvOutcome *outcome, const CvEvent *event)
{
    if (event->type == CV_EVENT_TASK_STARTED)
        note_start(outcome, event);
    else if (event->type == CV_EVENT_TASK_STATUS && event->status == CV_STATUS_QUEUED)
        tally_of(outcome, event->task_id)->status = CV_STATUS_QUEUED;
    else if (event->type == CV_EVENT_MESSAGE && event->message->role == CV_ROLE_ASSISTANT)
        note_reply(tally_of(outcome, event->task_id));
    else if (event->type == CV_EVENT_TOOL_RESULT)
        note_tool_result(outcome, event);
    else if (event->type == CV_EVENT_TOOL_DENIED)
        outcome->denials++;
    else if (event->type == CV_EVENT_TASK_FINISHED || event->type == CV_EVENT_TURN_ENDED)
        note_result(outcome, event);
}

const CvResult *cv_outcome_last_turn(const CvOutcome *outcome)
{
    return outcome->last_turn;
}

bool cv_outcome_is_from_earlier_run(const CvOutcome *outcome)
{
    return outcome->is_from_earlier_run;
}

typedef struct {
    size_t failed_tasks;
    size_t unanswered;
    size_t refused_spawns;
    size_t open_lines;
    size_t unanswered_lines;
} Counts;

static void count_standing(void *task_id, void *value, void *user)
{
    const TaskTally *tally = value;
    Counts *counts = user;
    bool is_completed = tally->status == CV_STATUS_COMPLETED;

    counts->failed_tasks += task_id && tally->status == CV_STATUS_FAILED;
    counts->unanswered += is_completed && tally->lacks_answer;
    counts->refused_spawns += MAX(tally->refused_earlier, tally->refused_now);
    counts->open_lines += tally->is_child_of_root && !is_completed;
    counts->unanswered_lines += tally->is_child_of_root && is_completed && tally->lacks_answer;
}

static void append_count(GString *list, size_t count, const char *noun, const char *what)
{
    if (count > 0)
        g_string_append_printf(list, "%s%zu %s%s %s", list->len > 0 ? ", " : "", count, noun,
                               cv_plural(count), what);
}

char *cv_outcome_task_errors(const CvOutcome *outcome)
{
    GString *list = g_string_new(NULL);
    Counts counts = {0};

    g_hash_table_foreach(outcome->tallies, count_standing, &counts);
    append_count(list, counts.failed_tasks, "task", "failed");
    append_count(list, counts.refused_spawns, "task", "could not be started");
    append_count(list, counts.unanswered, "agent", "gave no answer");
    append_count(list, outcome->denials, "call", "denied");
    return g_string_free(list, list->len == 0);
}

char *cv_outcome_line_errors(const CvOutcome *outcome)
{
    GString *list = g_string_new(NULL);
    Counts counts = {0};

    g_hash_table_foreach(outcome->tallies, count_standing, &counts);
    append_count(list, counts.open_lines, "line", "did not complete");
    append_count(list, counts.unanswered_lines, "line", "got no answer");
    append_count(list, outcome->denials, "call", "denied");
    return g_string_free(list, list->len == 0);
}

void cv_outcome_free(CvOutcome *outcome)
{
    g_hash_table_unref(outcome->tallies);
    g_hash_table_unref(outcome->spawn_calls);
    g_clear_pointer(&outcome->last_turn, cv_result_unref);
    g_free(outcome);
}
