#include "runtime/task.h"

#include <string.h>

#include "base/redaction.h"
#include "base/text.h"
#include "runtime/lifecycle_hooks.h"
#include "runtime/task_hooks.h"

enum {
    TITLE_CHARACTERS = 80,
    /* How long a sleeping parent lets more tasks end, so that they cost it one request. */
    GATHER_MS = 50,
};

static void advance(void *user);

CvEvent *cv_task_new_record(const CvTask *task, CvEventType type)
{
    CvEvent *record = cv_event_new(type);

    record->session_id = task->tree->session_id;
    record->task_id = task->id;
    record->agent = task->agent->config->name;
    return record;
}

void cv_task_record(const CvTask *task, CvEvent *record)
{
    cv_journal_append(task->tree->journal, record);
}

static uint64_t now_ms(const CvTask *task)
{
    return uv_now(task->step.loop);
}

void cv_task_set_status(CvTask *task, CvStatus status)
{
    if (status == CV_STATUS_RUNNING)
        task->started_ms = now_ms(task);
    task->status = status;
    if (!task->parent)
        return;

    CvEvent *record = cv_task_new_record(task, CV_EVENT_TASK_STATUS);

    record->status = status;
    cv_task_record(task, record);
}

static void on_turn_done(const GError *error, void *user)
{
    CvTask *task = user;

    task->phase = CV_PHASE_BETWEEN_TURNS;
    g_clear_pointer(&task->activity, g_free);
    if (error)
        cv_task_fail(task, error);
    else if (task->outcome == CV_STATUS_COMPLETED)
        cv_announce_answer(task);
    cv_soon_schedule(&task->step);
}

static void start_turn(CvTask *task, const char *message)
{
    g_clear_pointer(&task->gathering, cv_timer_free);
    if (!task->runner)
        task->runner = task->tree->new_runner(task);
    task->phase = CV_PHASE_IN_TURN;
    task->is_end_announced = false;
    task->runner->start_turn(task->runner, message, on_turn_done, task);
}

/* The result is shared from here on, and must not change. */
static void conclude(CvTask *task)
{
    CvResult *result = task->result;
    CvEvent *record =
        cv_task_new_record(task, task->parent ? CV_EVENT_TASK_FINISHED : CV_EVENT_TURN_ENDED);

    result->status = task->outcome;
    result->is_structured = cv_node_get(task->agent->config->node, "structured_output") != NULL;
    result->runtime_ms = cv_task_runtime_ms(task);
    result->output = g_strdup(task->outcome == CV_STATUS_COMPLETED
                                  ? cv_transcript_last_message(&task->transcript)
                                  : cv_transcript_all(&task->transcript));
    record->result = cv_result_ref(result);
    task->phase = CV_PHASE_COMMITTING;
    g_clear_pointer(&task->gathering, cv_timer_free);
    cv_task_record(task, record);
    cv_journal_wait(task->tree->journal, &task->committed);
}

static void wind_up(CvTask *task)
{
    if (!task->is_end_announced)
        cv_announce_ending(task);
    task->is_end_announced = true;
    if (!cv_task_await_hooks(task, &task->step))
        conclude(task);
}

static void tell_parent(CvTask *task)
{
    CvTask *parent = task->parent;

    task->runner->free(g_steal_pointer(&task->runner));
    parent->live_children--;
    cv_announce_result(task);
    if (task->owes_report)
        g_queue_push_tail_link(&parent->unreported, &task->unreported_link);
    cv_soon_schedule(&parent->step);
}

static void on_committed(void *user)
{
    CvTask *task = user;
    g_autoptr(GSList) watches = g_steal_pointer(&task->watches);

    task->phase = CV_PHASE_IDLE;
    task->status = task->result->status;
    cv_transcript_clear(&task->transcript);
    g_clear_pointer(&task->activity, g_free);
    if (task->parent)
        tell_parent(task);
    for (const GSList *link = watches; link; link = link->next) {
        const CvTaskWatch *watch = link->data;

        watch->on_end(watch->user);
    }
}

static void sleep_or_wake(CvTask *task)
{
    bool has_gathered = task->gathering && !cv_timer_is_running(task->gathering);

    if (task->unreported.length > 0 && (task->live_children == 0 || has_gathered)) {
        start_turn(task, NULL);
        return;
    }
    if (task->unreported.length > 0 && !task->gathering) {
        task->gathering = cv_timer_new(task->step.loop, advance, task);
        cv_timer_start(task->gathering, GATHER_MS);
    }
    if (!task->activity)
        task->activity = g_strdup("waiting for its tasks");
}

static void advance(void *user)
{
    CvTask *task = user;
    bool is_ending = task->outcome != CV_STATUS_COMPLETED;

    switch (task->phase) {
    case CV_PHASE_BETWEEN_TURNS:
        if (task->live_children == 0 && (is_ending || task->unreported.length == 0))
            wind_up(task);
        else if (!is_ending)
            sleep_or_wake(task);
        break;
    case CV_PHASE_IDLE:
    case CV_PHASE_IN_TURN:
    case CV_PHASE_COMMITTING:
        break;
    }
}

static CvTask *new_task(CvTree *tree, const CvAgent *agent)
{
    CvTask *task = g_new(CvTask, 1);

    *task = (CvTask){.tree = tree,
                     .agent = agent,
                     .status = CV_STATUS_QUEUED,
                     .result = cv_result_new(),
                     .children = g_ptr_array_new(),
                     .unreported_link.data = task};
    cv_soon_init(&task->step, tree->tools.loop, advance, task);
    cv_soon_init(&task->committed, tree->tools.loop, on_committed, task);
    return task;
}

CvTask *cv_task_new_root(CvTree *tree, const CvAgent *agent)
{
    return new_task(tree, agent);
}

CvTask *cv_task_new_child(CvTask *parent, const CvAgent *agent, const char *text,
                          bool is_background)
{
    CvTask *task = new_task(parent->tree, agent);
    g_autofree char *uuid = g_uuid_string_random();

    task->parent = parent;
    task->delegator = parent->agent;
    task->id = g_strconcat("agent_task_", uuid, NULL);
    task->title = cv_text_one_line(text, TITLE_CHARACTERS);
    task->depth = parent->depth + 1;
    task->owes_report = is_background;
    g_ptr_array_add(parent->children, task);
    parent->live_children++;

    CvEvent *record = cv_task_new_record(task, CV_EVENT_TASK_STARTED);

    record->start.parent_id = parent->id;
    record->start.task = g_strdup(text);
    cv_task_record(task, record);
    return task;
}

void cv_task_begin(CvTask *task, const char *message)
{
    g_autofree char *scrubbed = cv_task_scrub(task, message);

    g_assert(task->phase == CV_PHASE_IDLE);
    if (cv_status_is_final(task->status)) {
        g_autoptr(CvResult) earlier = task->result;

        task->result = cv_result_new();
        task->result->usage = earlier->usage;
    }
    task->status = CV_STATUS_QUEUED;
    task->outcome = CV_STATUS_COMPLETED;
    if (!task->parent)
        cv_task_record(task, cv_task_new_record(task, CV_EVENT_TURN_STARTED));
    start_turn(task, scrubbed);
}

bool cv_task_is_working(const CvTask *task)
{
    return task->phase == CV_PHASE_IN_TURN || task->phase == CV_PHASE_BETWEEN_TURNS;
}

char *cv_task_scrub(const CvTask *task, const char *text)
{
    g_autofree char *masked = cv_secrets_mask(task->tree->tools.secrets, text);
    char *redacted = task->agent->redacts ? cv_redact(masked) : NULL;

    return redacted ? redacted : g_steal_pointer(&masked);
}

static bool end_early(CvTask *task, CvStatus outcome)
{
    if (!cv_task_is_working(task) || task->outcome != CV_STATUS_COMPLETED)
        return false;
    task->outcome = outcome;
    if (task->phase == CV_PHASE_IN_TURN || task->live_children > 0)
        cv_task_set_status(task, CV_STATUS_STOPPING);
    if (task->phase == CV_PHASE_IN_TURN)
        task->runner->cancel(task->runner);
    cv_task_cancel_hooks(task);
    for (guint i = 0; i < task->children->len; i++)
        cv_task_stop(task->children->pdata[i]);
    cv_soon_schedule(&task->step);
    return true;
}

void cv_task_stop(CvTask *task)
{
    end_early(task, CV_STATUS_STOPPED);
    cv_task_hurry_hooks(task);
}

void cv_task_fail(CvTask *task, const GError *error)
{
    if (end_early(task, CV_STATUS_FAILED))
        task->result->error = g_error_copy(error);
}

void cv_task_watch(CvTask *task, CvTaskWatch *watch)
{
    g_assert(!cv_status_is_final(task->status));
    task->watches = g_slist_prepend(task->watches, watch);
}

void cv_task_unwatch(CvTask *task, CvTaskWatch *watch)
{
    task->watches = g_slist_remove(task->watches, watch);
}

void cv_task_mark_reported(CvTask *task, const CvTask *viewer)
{
    if (viewer != task->parent || !task->owes_report || !cv_status_is_final(task->status))
        return;
    task->owes_report = false;
    g_queue_unlink(&task->parent->unreported, &task->unreported_link);
    cv_task_record(task, cv_task_new_record(task, CV_EVENT_TASK_REPORTED));
}

int cv_task_count_view(CvTask *task)
{
    size_t length = strlen(cv_task_output(task));

    task->views_of_the_same = length == task->viewed_length ? task->views_of_the_same + 1 : 1;
    task->viewed_length = length;
    return task->views_of_the_same;
}

const char *cv_task_output(const CvTask *task)
{
    return cv_status_is_final(task->status) ? task->result->output
                                            : cv_transcript_all(&task->transcript);
}

uint64_t cv_task_runtime_ms(const CvTask *task)
{
    if (task->phase == CV_PHASE_IDLE || task->phase == CV_PHASE_COMMITTING)
        return task->result->runtime_ms;
    return task->started_ms > 0 ? now_ms(task) - task->started_ms : 0;
}

void cv_task_free(CvTask *task)
{
    g_assert(task->phase == CV_PHASE_IDLE);
    if (task->runner)
        task->runner->free(task->runner);
    cv_result_unref(task->result);
    g_ptr_array_unref(task->children);
    g_free(task->id);
    g_free(task->title);
    g_free(task->hook_context);
    g_free(task);
}
