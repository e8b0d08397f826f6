#include "runtime/task/hooks.h"

#include "base/text.h"
#include "hooks/run.h"
#include "runtime/task/progress.h"

enum {
    GRACE_MS = 5000,
    REMARK_CHARACTERS = 500,
};

typedef struct {
    GPtrArray *hooks;
    json_t *input;
    CvHookOutcome *outcome;
    CvSoon *wake; /* NULL for a notification */
    CvHookOutcome own_outcome;
} Entry;

/* The queue exists only while there are hooks to run. */
struct CvHookQueue {
    CvTask *task;
    GQueue waiting;
    Entry *current;
    CvOp *running;
    CvTicket ticket;
    CvSoon step;
    CvTimer *grace;
    GSList *drained; /* the CvSoon of those who wait for the end */
};

GError *cv_outcome_error(const CvHookOutcome *outcome)
{
    if (outcome->is_cancelled)
        return cv_error_new_cancelled();
    if (!outcome->refuser)
        return NULL;

    g_autofree char *cause = cv_outcome_cause(outcome);

    return g_error_new(CV_ERROR, CV_ERROR_HOOK, "blocked by %s", cause);
}

static void finish_entry(CvTask *task, Entry *entry)
{
    const GPtrArray *remarks = entry->outcome->remarks;
    bool fails_task = !entry->wake && entry->outcome->refuser;
    g_autoptr(GError) error = fails_task ? cv_outcome_error(entry->outcome) : NULL;

    for (guint i = 0; remarks && i < remarks->len; i++) {
        g_autofree char *line = cv_text_one_line(remarks->pdata[i], REMARK_CHARACTERS);

        cv_task_note_remark(task, line);
    }
    if (entry->wake)
        cv_soon_schedule(entry->wake);
    cv_outcome_clear(&entry->own_outcome);
    g_ptr_array_unref(entry->hooks);
    json_decref(entry->input);
    g_free(entry);
    if (error)
        cv_task_fail(task, error);
}

static void on_hooks_done(const GError *error G_GNUC_UNUSED, void *user)
{
    CvHookQueue *queue = user;

    queue->running = NULL;
    cv_slots_release(&queue->task->tree->services->hook_slots, &queue->ticket);
    cv_soon_schedule(&queue->step);
    finish_entry(queue->task, g_steal_pointer(&queue->current));
}

static void start_entry(CvHookQueue *queue)
{
    const CvToolContext *context = &queue->task->tree->tools;
    Entry *entry = g_queue_pop_head(&queue->waiting);
    CvHookJob job = {.loop = context->loop,
                     .directory = cv_task_present_directory(queue->task),
                     .policy = context->policy,
                     .secrets = context->secrets,
                     .hooks = entry->hooks,
                     .input = entry->input,
                     .outcome = entry->outcome};

    queue->current = entry;
    queue->running = cv_hooks_run(&job, on_hooks_done, queue);
}

static void close_queue(CvHookQueue *queue)
{
    cv_slots_release(&queue->task->tree->services->hook_slots, &queue->ticket);
    g_slist_free_full(queue->drained, (GDestroyNotify)cv_soon_schedule);
    cv_timer_free(queue->grace);
    queue->task->hooks = NULL;
    g_free(queue);
}

static void advance(void *user)
{
    CvHookQueue *queue = user;

    if (queue->running)
        return;
    if (queue->waiting.length == 0)
        close_queue(queue);
    else if (queue->ticket.is_granted)
        start_entry(queue);
    else if (!queue->ticket.queue)
        cv_slots_acquire(&queue->task->tree->services->hook_slots, &queue->ticket, false,
                         &queue->step);
}

typedef enum {
    ONLY_CONSULTATIONS,
    NOTIFICATIONS_TOO,
} Reach;

static bool is_within(const Entry *entry, Reach reach)
{
    return entry->wake || reach == NOTIFICATIONS_TOO;
}

static void cancel_entries(CvHookQueue *queue, Reach reach)
{
    for (GList *link = queue->waiting.head, *next = NULL; link; link = next) {
        Entry *entry = link->data;

        next = link->next;
        if (!is_within(entry, reach))
            continue;
        g_queue_delete_link(&queue->waiting, link);
        entry->outcome->is_cancelled = true;
        finish_entry(queue->task, entry);
    }
    if (queue->running && is_within(queue->current, reach))
        queue->running->cancel(queue->running);
    cv_soon_schedule(&queue->step);
}

void cv_task_cancel_hooks(CvTask *task)
{
    if (task->hooks)
        cancel_entries(task->hooks, ONLY_CONSULTATIONS);
}

static void on_grace_over(void *queue)
{
    cancel_entries(queue, NOTIFICATIONS_TOO);
}

void cv_task_hurry_hooks(CvTask *task)
{
    CvHookQueue *queue = task->hooks;

    if (!queue || (queue->grace && cv_timer_is_running(queue->grace)))
        return;
    if (!queue->grace)
        queue->grace = cv_timer_new(queue->step.loop, on_grace_over, queue);
    cv_timer_start(queue->grace, GRACE_MS);
}

GPtrArray *cv_task_select_hooks(const CvTask *task, CvStage stage, const char *tool)
{
    const CvTool *own = tool ? cv_toolbox_find(task->agent->toolbox, tool) : NULL;
    const char *const *aliases = own ? own->rule_names : NULL;
    GPtrArray *hooks = NULL;

    /* An MCP host has no turns or requests that covey could report to a hook. */
    if (task->agent->kind == CV_AGENT_EXTERNAL && !tool && stage != CV_STAGE_CHILD_END)
        return NULL;
    cv_hook_set_select(task->agent->hooks, stage, tool, aliases, &hooks);
    if (!cv_stage_has_tool(stage) && stage != CV_STAGE_WORKTREE)
        return hooks;
    /* The ancestors' hooks apply too, nearest first, so that the root's hooks decide last. */
    for (; task->parent; task = task->parent)
        cv_hook_set_select(task->delegator->hooks, stage, tool, aliases, &hooks);
    return hooks;
}

/* To a hook a task is a session of its own, as in Docker Agent. Takes `facts`. */
static json_t *make_input(const CvTask *task, const char *tool, json_t *facts)
{
    json_t *input = json_object();

    g_assert(facts);
    cv_json_set_text(input, "session_id", task->id ? task->id : task->tree->session_id);
    cv_json_set_text(input, "task_id", task->id);
    cv_json_set_text(input, "agent_name", task->agent->config->name);
    cv_json_set_text(input, "cwd", cv_task_present_directory(task));
    cv_json_set_text(input, "tool_name", tool);
    json_object_update_new(input, facts);
    return input;
}

static const CvTaskResource resource = {.close = cv_task_await_hooks};

static bool enqueue(CvTask *task, CvConsultation request, const char *format, va_list facts)
{
    GPtrArray *hooks = cv_task_select_hooks(task, request.stage, request.tool);

    if (!hooks)
        return false;

    Entry *entry = g_new(Entry, 1);

    *entry = (Entry){.hooks = hooks,
                     .input = make_input(task, request.tool, json_vpack_ex(NULL, 0, format, facts)),
                     .outcome = request.outcome ? request.outcome : &entry->own_outcome,
                     .wake = request.wake};
    if (!task->hooks) {
        task->hooks = g_new0(CvHookQueue, 1);
        task->hooks->task = task;
        cv_soon_init(&task->hooks->step, task->loop, advance, task->hooks);
        cv_task_add_resource(task, &resource);
    }
    g_queue_push_tail(&task->hooks->waiting, entry);
    cv_soon_schedule(&task->hooks->step);
    if (task->lifecycle.outcome == CV_STATUS_STOPPED)
        cv_task_hurry_hooks(task);
    return true;
}

void cv_task_consult(CvTask *task, CvConsultation consultation, const char *format, ...)
{
    va_list facts;

    cv_outcome_clear(consultation.outcome);
    va_start(facts, format);
    if (!enqueue(task, consultation, format, facts))
        cv_soon_schedule(consultation.wake);
    va_end(facts);
}

void cv_task_notify(CvTask *task, CvStage stage, const char *tool, const char *format, ...)
{
    va_list facts;

    va_start(facts, format);
    enqueue(task, (CvConsultation){.stage = stage, .tool = tool}, format, facts);
    va_end(facts);
}

bool cv_task_await_hooks(CvTask *task, CvSoon *wake)
{
    if (task->hooks && !g_slist_find(task->hooks->drained, wake))
        task->hooks->drained = g_slist_prepend(task->hooks->drained, wake);
    return task->hooks != NULL;
}
