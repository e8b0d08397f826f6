#include "cli/run/outcome.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"

/* Of a task, or of the root. */
typedef struct {
    bool is_child_of_root;
    CvStatus status; /* final only once it has a result */
    bool lacks_answer;
    size_t refused_now;     /* spawns of its latest reply that started no task */
    size_t refused_earlier; /* those of earlier replies that no later spawn has made good */
} Standing;

struct CvOutcome {
    GHashTable *standings;   /* by interned task ID, which is NULL for the root */
    GHashTable *spawn_calls; /* the IDs of the calls that have started a task and not yet ended */
    size_t denials;
    CvResult *last_turn;
    bool is_from_earlier_run;
};

CvOutcome *cv_outcome_new(void)
{
    CvOutcome *outcome = g_new0(CvOutcome, 1);

    outcome->standings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    outcome->spawn_calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return outcome;
}

static Standing *standing_of(CvOutcome *outcome, const char *task_id)
{
    char *key = (char *)g_intern_string(task_id);
    Standing *standing = g_hash_table_lookup(outcome->standings, key);

    if (!standing) {
        standing = g_new0(Standing, 1);
        g_hash_table_insert(outcome->standings, key, standing);
    }
    return standing;
}

/* A call's ID is unique only in its own conversation. */
static char *name_call(const char *caller_id, const char *call_id)
{
    return g_strconcat(caller_id ? caller_id : "", " ", call_id, NULL);
}

static void note_start(CvOutcome *outcome, const CvEvent *event)
{
    Standing *parent = standing_of(outcome, event->start.parent_id);
    const char *call_id = cv_json_get_text(event->facts, "call_id");

    standing_of(outcome, event->task_id)->is_child_of_root = !event->start.parent_id;
    if (parent->refused_earlier > 0)
        parent->refused_earlier--;
    if (call_id)
        g_hash_table_add(outcome->spawn_calls, name_call(event->start.parent_id, call_id));
}

/* A spawn that is refused again is taken for the same one, and is not added. */
static void note_reply(Standing *caller)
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
        standing_of(outcome, event->task_id)->refused_now++;
}

static void note_result(CvOutcome *outcome, const CvEvent *event)
{
    Standing *standing = standing_of(outcome, event->task_id);

    standing->status = event->result->status;
    standing->lacks_answer = cv_result_lacks_answer(event->result);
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
        standing_of(outcome, event->task_id)->status = CV_STATUS_QUEUED;
    else if (event->type == CV_EVENT_MESSAGE && event->message->role == CV_ROLE_ASSISTANT)
        note_reply(standing_of(outcome, event->task_id));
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
    const Standing *standing = value;
    Counts *counts = user;
    bool is_completed = standing->status == CV_STATUS_COMPLETED;

    counts->failed_tasks += task_id && standing->status == CV_STATUS_FAILED;
    counts->unanswered += is_completed && standing->lacks_answer;
    counts->refused_spawns += MAX(standing->refused_earlier, standing->refused_now);
    counts->open_lines += standing->is_child_of_root && !is_completed;
    counts->unanswered_lines +=
        standing->is_child_of_root && is_completed && standing->lacks_answer;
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

    g_hash_table_foreach(outcome->standings, count_standing, &counts);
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

    g_hash_table_foreach(outcome->standings, count_standing, &counts);
    append_count(list, counts.open_lines, "line", "did not complete");
    append_count(list, counts.unanswered_lines, "line", "got no answer");
    append_count(list, outcome->denials, "call", "denied");
    return g_string_free(list, list->len == 0);
}

void cv_outcome_free(CvOutcome *outcome)
{
    g_hash_table_unref(outcome->standings);
    g_hash_table_unref(outcome->spawn_calls);
    g_clear_pointer(&outcome->last_turn, cv_result_unref);
    g_free(outcome);
}
