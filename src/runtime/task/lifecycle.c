#include "runtime/task/lifecycle.h"

#include "base/text.h"
#include "core/value_codec.h"
#include "os/os.h"
#include "runtime/task/answer.h"
#include "runtime/task/hooks.h"
#include "runtime/task/inbox.h"
#include "runtime/task/lifecycle_hooks.h"
#include "runtime/task/output.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/task/spending.h"
#include "runtime/task/worktree.h"

enum {
    TITLE_CHARACTERS = 80,
    /* How long a sleeping parent waits for more tasks to end, so that one request covers them
     * all. */
    GATHER_MS = 50,
    TASKS_PER_TRIM = 200,
};

static void advance(void *user);
static void on_failure(CvTask *task, const GError *error);
static void end_children(const CvTask *task, const GError *error);

/* A task that begins again leaves behind the messages that it took or dropped. */
void cv_task_set_status(CvTask *task, CvStatus status)
{
    if (status != CV_STATUS_STOPPING)
        task->lifecycle.started_ms = status == CV_STATUS_RUNNING ? uv_now(task->loop) : 0;
    if (task->parent || status == CV_STATUS_QUEUED) {
        CvEvent *record =
            cv_task_new_record(task, task->parent ? CV_EVENT_TASK_STATUS : CV_EVENT_TURN_STARTED);

        record->status = status;
        if (status == CV_STATUS_QUEUED)
            record->resume_data.last_read = MAX(task->inbox.last_taken, task->inbox.last_dropped);
        cv_task_record(task, record);
    } else {
        task->status = status; /* The root's turn has no record of this. */
    }
    cv_account_update(task);
}

void cv_task_note_running(CvTask *task)
{
    if (task->status == CV_STATUS_QUEUED)
        cv_task_set_status(task, CV_STATUS_RUNNING);
    cv_task_worktree_note_running(task);
}

static void on_turn_done(const GError *error, void *user)
{
    CvTask *task = user;

    task->lifecycle.phase = CV_PHASE_BETWEEN_TURNS;
    g_clear_pointer(&task->activity, g_free);
    /* A turn with no error ended before the interrupt, which then only holds results back. */
    task->lifecycle.is_interrupted &= error != NULL || task->lifecycle.live_children > 0;
    task->lifecycle.suppresses_wakeup |= task->lifecycle.is_interrupted;
    if (task->lifecycle.is_interrupted && error) {
        cv_task_record(task, cv_task_new_record(task, CV_EVENT_INTERRUPTED));
    } else if (error) {
        cv_task_fail(task, error);
    } else if (task->lifecycle.outcome == CV_STATUS_COMPLETED &&
               task->lifecycle.turn_kind != CV_TURN_COMPACTION) {
        cv_announce_answer(task);
    }
    cv_soon_schedule(&task->lifecycle.step);
}

static void start_turn(CvTask *task, CvTurn turn)
{
    g_clear_pointer(&task->lifecycle.gathering, cv_timer_free);
    if (!task->lifecycle.runner)
        task->lifecycle.runner = task->tree->new_runner(task);
    task->lifecycle.phase = CV_PHASE_IN_TURN;
    task->lifecycle.is_end_announced = false;
    task->lifecycle.is_interrupted = false;
    task->lifecycle.suppresses_wakeup = turn.kind == CV_TURN_COMPACTION;
    task->lifecycle.turn_kind = turn.kind;
    task->lifecycle.runner->start_turn(task->lifecycle.runner, turn, on_turn_done, task);
}

/* The result is shared from here on, and must not change. */
static void conclude(CvTask *task)
{
    CvResult *result = task->result;
    CvEvent *record =
        cv_task_new_record(task, task->parent ? CV_EVENT_TASK_FINISHED : CV_EVENT_TURN_ENDED);

    if (task->lifecycle.is_interrupted && task->lifecycle.outcome == CV_STATUS_COMPLETED)
        task->lifecycle.outcome = CV_STATUS_STOPPED;
    result->status = task->lifecycle.outcome;
    result->is_structured = cv_node_get(task->agent->config->node, "structured_output") != NULL;
    result->runtime_ms = cv_task_runtime_ms(task);
    result->output = task->lifecycle.outcome == CV_STATUS_COMPLETED
                         ? cv_answer_text(task)
                         : g_strdup(cv_transcript_all(&task->transcript));
    record->result = cv_result_ref(result);
    record->needs_sync = true;
    task->lifecycle.phase = CV_PHASE_COMMITTING;
    g_clear_pointer(&task->lifecycle.gathering, cv_timer_free);
    cv_task_record(task, record);
    cv_account_update(task);
    cv_journal_wait(task->tree->journal, &task->lifecycle.committed);
}

static void wind_up(CvTask *task)
{
    if (!task->lifecycle.is_end_announced && task->lifecycle.outcome == CV_STATUS_COMPLETED)
        cv_answer_settle(task);
    if (!task->lifecycle.is_end_announced)
        cv_announce_ending(task);
    task->lifecycle.is_end_announced = true;
    for (const GSList *link = task->resources; link; link = link->next) {
        if (((const CvTaskResource *)link->data)->close(task, &task->lifecycle.step))
            return;
    }
    conclude(task);
}

static void count_child(CvTask *parent, int change)
{
    parent->lifecycle.live_children += (size_t)change;
    cv_account_update(parent);
}

/* A wide fan-out leaves the heap full of holes, too small for the report that now follows. */
static void give_back_memory(CvTree *tree, const CvTask *parent)
{
    if (++tree->ended_since_trim < TASKS_PER_TRIM || parent->lifecycle.live_children > 0)
        return;
    tree->ended_since_trim = 0;
    cv_os_trim_heap();
}

static void tell_parent(CvTask *task)
{
    CvTask *parent = task->parent;

    cv_task_free_runner(task);
    task->replay.needs_history_load = true;
    g_clear_pointer(&task->hook_context, g_free);
    count_child(parent, -1);
    give_back_memory(task->tree, parent);
    cv_announce_result(task);
    cv_task_evict_output(task, task->stored_output.record);
    if (cv_task_queue_report(task))
        parent->lifecycle.suppresses_wakeup = parent->lifecycle.is_interrupted;
    cv_soon_schedule(&parent->lifecycle.step);
}

static void open_result(CvTask *task)
{
    task->lifecycle.is_interrupted = false;
    task->lifecycle.phase = CV_PHASE_BETWEEN_TURNS;
    cv_task_set_status(task, CV_STATUS_QUEUED);
}

static void on_committed(void *user)
{
    CvTask *task = user;

    cv_transcript_clear(&task->transcript);
    g_clear_pointer(&task->activity, g_free);
    /* The message came too late for this result, but its sender waits for the next. */
    if (cv_task_has_messages(task)) {
        open_result(task);
        advance(task);
        return;
    }

    g_autoptr(GSList) watches = g_steal_pointer(&task->lifecycle.watches);

    task->lifecycle.phase = CV_PHASE_IDLE;
    task->status = task->result->status;
    if (task->parent)
        tell_parent(task);
    for (const GSList *link = watches; link; link = link->next) {
        const CvTaskWatch *watch = link->data;

        watch->on_end(watch->user);
    }
}

static bool has_results_to_hear(const CvTask *task)
{
    return task->reports.unreported.length > 0 && !task->lifecycle.suppresses_wakeup;
}

static void sleep_or_wake(CvTask *task)
{
    bool has_gathered =
        task->lifecycle.gathering && !cv_timer_is_running(task->lifecycle.gathering);

    if (has_results_to_hear(task) && (task->lifecycle.live_children == 0 || has_gathered)) {
        start_turn(task, (CvTurn){0});
        return;
    }
    if (has_results_to_hear(task) && !task->lifecycle.gathering) {
        task->lifecycle.gathering = cv_timer_new(task->loop, advance, task);
        cv_timer_start(task->lifecycle.gathering, GATHER_MS);
    }
    if (!task->activity)
        task->activity = g_strdup("waiting for its tasks");
}

static void advance(void *user)
{
    CvTask *task = user;
    bool is_ending = task->lifecycle.outcome != CV_STATUS_COMPLETED;

    if (task->lifecycle.phase != CV_PHASE_BETWEEN_TURNS)
        return;
    if (cv_task_has_messages(task)) {
        g_autofree char *message = cv_task_take_inbox(task);

        start_turn(task, (CvTurn){.message = message});
    } else if (task->lifecycle.live_children == 0 && (is_ending || !has_results_to_hear(task))) {
        wind_up(task);
    } else if (!is_ending) {
        sleep_or_wake(task);
    }
}

static CvTask *new_task(CvTree *tree, const CvAgent *agent)
{
    CvTask *task = g_new(CvTask, 1);

    *task = (CvTask){.tree = tree,
                     .agent = agent,
                     .tools = &tree->tools,
                     .status = CV_STATUS_QUEUED,
                     .loop = tree->tools.loop,
                     .lifecycle = {.outcome = CV_STATUS_COMPLETED, .on_failure = on_failure},
                     .result = cv_result_new(),
                     .children = g_ptr_array_new(),
                     .reports.link.data = task};
    cv_soon_init(&task->lifecycle.step, tree->tools.loop, advance, task);
    cv_soon_init(&task->lifecycle.committed, tree->tools.loop, on_committed, task);
    return task;
}

CvTask *cv_task_new_root(CvTree *tree, const CvAgent *agent)
{
    return new_task(tree, agent);
}

CvTask *cv_task_new_child(CvTask *parent, const CvAgent *agent, const char *id, const char *text,
                          bool is_background)
{
    CvTask *task = new_task(parent->tree, agent);

    task->parent = parent;
    task->delegator = parent->agent;
    task->tools = parent->tools;
    task->worktree = parent->worktree;
    task->id = id;
    task->replay.is_open = true;
    task->title = cv_text_one_line(text, TITLE_CHARACTERS);
    task->depth = parent->depth + 1;
    task->is_background = is_background;
    cv_task_set_report_owed(task, is_background);
    task->is_remote = parent->tree->dispatch && (is_background || parent->is_remote);
    g_ptr_array_add(parent->children, task);
    return task;
}

static void reopen(CvTask *task)
{
    CvTask *parent = task->parent;

    if (parent && parent->lifecycle.phase == CV_PHASE_IDLE) {
        reopen(parent);
        cv_task_set_status(parent, CV_STATUS_RUNNING);
        parent->lifecycle.suppresses_wakeup = true;
    }
    if (parent) {
        cv_task_unqueue_report(task);
        task->is_background = true;
        cv_task_set_report_owed(task, true);
        count_child(parent, 1);
    }
    open_result(task);
}

/* A task that ended before it read its task text is given that text again, before the message. */
static char *compose_message(const CvTask *task, const char *message, bool is_new)
{
    g_autofree char *scrubbed = cv_task_scrub(task, message);

    return task->replay.unread_text && !is_new
               ? g_strjoin("\n\n", task->replay.unread_text, scrubbed, NULL)
               : g_steal_pointer(&scrubbed);
}

void cv_task_begin(CvTask *task, CvTurn turn)
{
    bool is_new = task->parent && !cv_status_is_final(task->status);
    g_autofree char *scrubbed = turn.message ? compose_message(task, turn.message, is_new) : NULL;

    g_assert(task->lifecycle.phase == CV_PHASE_IDLE);
    if (is_new)
        count_child(task->parent, 1);
    else
        reopen(task);
    /* A new task's message is in the record of its start. */
    if (scrubbed && !is_new)
        cv_task_note_text(task, CV_EVENT_POSTED, scrubbed);
    if (scrubbed)
        g_free(cv_task_take_inbox(task));
    start_turn(task, (CvTurn){turn.kind, scrubbed});
}

void cv_task_wake(CvTask *task)
{
    if (task->lifecycle.phase == CV_PHASE_IDLE)
        cv_task_begin(task, (CvTurn){0});
    else if (task->lifecycle.phase == CV_PHASE_BETWEEN_TURNS && !cv_task_is_ending(task))
        start_turn(task, (CvTurn){0});
}

void cv_task_resume(CvTask *task)
{
    if (task->lifecycle.phase == CV_PHASE_IDLE)
        reopen(task);
    if (cv_task_is_ending(task)) {
        end_children(task, task->result->error);
        cv_soon_schedule(&task->lifecycle.step);
        return;
    }
    /* A CLI keeps its own history, and needs only the message in its inbox. */
    if (task->agent->kind == CV_AGENT_HARNESS && cv_task_has_messages(task)) {
        cv_soon_schedule(&task->lifecycle.step);
        return;
    }
    start_turn(task, (CvTurn){.kind = CV_TURN_RESUMED});
}

void cv_task_restore_open(CvTask *task)
{
    task->lifecycle.phase = CV_PHASE_BETWEEN_TURNS;
    if (task->parent)
        task->parent->lifecycle.live_children++;
    if (cv_task_is_ending(task))
        task->status = CV_STATUS_STOPPING;
}

void cv_task_set_runner(CvTask *task, CvRunner *runner)
{
    task->lifecycle.runner = runner;
}

void cv_task_suppress_wakeup(CvTask *task)
{
    task->lifecycle.suppresses_wakeup = true;
}

void cv_task_free_runner(CvTask *task)
{
    if (task->lifecycle.runner)
        task->lifecycle.runner->free(g_steal_pointer(&task->lifecycle.runner));
}

void cv_task_interrupt(CvTask *task)
{
    bool is_asleep =
        task->lifecycle.phase == CV_PHASE_BETWEEN_TURNS && task->lifecycle.live_children > 0;

    if (cv_task_is_ending(task) ||
        (is_asleep ? task->lifecycle.is_interrupted : task->lifecycle.phase != CV_PHASE_IN_TURN))
        return;
    task->lifecycle.is_interrupted = true;
    if (is_asleep) {
        task->lifecycle.suppresses_wakeup = true;
        cv_task_record(task, cv_task_new_record(task, CV_EVENT_INTERRUPTED));
        return;
    }
    task->lifecycle.runner->cancel(task->lifecycle.runner);
    cv_task_cancel_hooks(task);
    for (guint i = 0; i < task->children->len; i++) {
        if (!((CvTask *)task->children->pdata[i])->is_background)
            cv_task_stop(task->children->pdata[i]);
    }
}

/* If a task has spent a budget, so have its children, and they fail with the same error. */
static void end_children(const CvTask *task, const GError *error)
{
    for (guint i = 0; i < task->children->len; i++) {
        if (error && cv_error_code_is_budget(cv_error_code_of(error)))
            cv_task_fail(task->children->pdata[i], error);
        else
            cv_task_stop(task->children->pdata[i]);
    }
}

/* A task that ends early with no error and no suspension is stopped. */
typedef struct {
    const GError *error;
    bool is_suspended;
} Cause;

static void end_early(CvTask *task, Cause cause)
{
    const GError *error = cause.error;

    cv_task_drop_inbox(task);
    if (!cv_task_is_working(task) || cv_task_is_ending(task))
        return;
    cv_task_note_details(task, CV_EVENT_ENDING,
                         json_pack("{so* sb sb}", "error", cv_error_encode(error), "by_parent",
                                   task->parent && cv_task_is_ending(task->parent), "is_suspended",
                                   cause.is_suspended));
    if (task->lifecycle.phase == CV_PHASE_IN_TURN || task->lifecycle.live_children > 0)
        cv_task_set_status(task, CV_STATUS_STOPPING);
    if (task->lifecycle.phase == CV_PHASE_IN_TURN)
        task->lifecycle.runner->cancel(task->lifecycle.runner);
    cv_task_cancel_hooks(task);
    end_children(task, error);
    cv_soon_schedule(&task->lifecycle.step);
}

void cv_task_stop(CvTask *task)
{
    end_early(task, (Cause){0});
    cv_task_hurry_hooks(task);
}

void cv_task_suspend(CvTask *task)
{
    task->tree->is_suspended = true;
    end_early(task, (Cause){.is_suspended = true});
    cv_task_hurry_hooks(task);
}

static void on_failure(CvTask *task, const GError *error)
{
    end_early(task, (Cause){.error = error});
}

void cv_task_watch(CvTask *task, CvTaskWatch *watch)
{
    g_assert(!cv_status_is_final(task->status));
    task->lifecycle.watches = g_slist_prepend(task->lifecycle.watches, watch);
}

void cv_task_unwatch(CvTask *task, CvTaskWatch *watch)
{
    task->lifecycle.watches = g_slist_remove(task->lifecycle.watches, watch);
}

void cv_task_free(CvTask *task)
{
    g_assert(task->lifecycle.phase == CV_PHASE_IDLE);
    cv_task_free_runner(task);
    g_queue_clear_full(&task->inbox.unread, g_free);
    cv_transcript_clear(&task->transcript);
    cv_result_unref(task->result);
    g_ptr_array_unref(task->children);
    cv_account_clear(&task->account);
    cv_answer_state_clear(&task->answer);
    for (const GSList *link = task->resources; link; link = link->next) {
        const CvTaskResource *resource = link->data;

        if (resource->free)
            resource->free(task);
    }
    g_slist_free(task->resources);
    json_decref(task->file_versions);
    cv_harness_history_clear(&task->harness_history);
    g_clear_pointer(&task->replay.children_by_call, g_hash_table_unref);
    g_free(task->title);
    g_free(task->replay.unread_text);
    g_free(task->hook_context);
    g_free(task);
}
