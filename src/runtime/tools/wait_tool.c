/* Implements the tool wait_background_agents. */
#include <string.h>

#include "runtime/task/inbox.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/reports.h"
#include "runtime/task/tree.h"
#include "runtime/tools/report_json.h"
#include "runtime/tools/task_tools.h"

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvInvocation *invocation;
    GPtrArray *ids; /* borrowed from the arguments or the tasks */
    bool are_ids_given;
    bool wants_any;
    size_t live;
    size_t ended;
    bool timed_out;
    bool is_cancelled;
    CvTaskWatch watch; /* on each live task */
    CvTimer *deadline;
    CvSoon step;
} Wait;

static CvTask *task_at(const Wait *wait, guint index)
{
    const CvTask *caller = wait->invocation->caller;

    return cv_tree_find(caller->tree, caller, wait->ids->pdata[index]);
}

/* A new message ends the wait, so that it is read promptly. The tasks keep running. */
static bool is_cut_short(const Wait *wait)
{
    return wait->is_cancelled || cv_task_has_messages(wait->invocation->caller);
}

static void finish(Wait *wait)
{
    CvTask *caller = wait->invocation->caller;
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    bool has_unknown = wait->live + wait->ended < wait->ids->len;
    g_autoptr(json_t) report = json_pack("{sb}", "all_done", wait->live == 0 && !has_unknown);

    for (guint i = 0; i < wait->ids->len; i++) {
        CvTask *task = task_at(wait, i);

        if (task)
            cv_task_unwatch(task, &wait->watch);
        /* Another call in the same reply may have reported the task meanwhile. */
        if (wait->are_ids_given || (task && task->reports.is_owed))
            g_ptr_array_add(shown, wait->ids->pdata[i]);
    }
    if (wait->timed_out && wait->live > 0)
        json_object_set_new(report, "timed_out", json_true());
    if (is_cut_short(wait) && wait->live > 0)
        json_object_set_new(report, "interrupted", json_true());
    if (has_unknown)
        cv_json_set_text(report, "error", "some task IDs were not found");
    cv_task_finish_call(wait->invocation, cv_report_results(caller, report, shown), has_unknown);
    cv_task_unwatch_inbox(caller, &wait->step);
    cv_timer_free(wait->deadline);
    g_ptr_array_unref(wait->ids);
    g_free(wait);
}

static void advance(void *user)
{
    Wait *wait = user;

    if (wait->live == 0 || wait->timed_out || is_cut_short(wait) ||
        (wait->wants_any && wait->ended > 0))
        finish(wait);
}

static void on_task_end(void *user)
{
    Wait *wait = user;

    wait->live--;
    wait->ended++;
    cv_soon_schedule(&wait->step);
}

static void on_deadline(void *user)
{
    Wait *wait = user;

    wait->timed_out = true;
    cv_soon_schedule(&wait->step);
}

static void cancel(CvOp *op)
{
    Wait *wait = (Wait *)op;

    wait->is_cancelled = true;
    cv_soon_schedule(&wait->step);
}

static GPtrArray *unreported_ids(const CvTask *caller)
{
    GPtrArray *ids = g_ptr_array_new();

    for (guint i = 0; i < caller->children->len; i++) {
        const CvTask *child = caller->children->pdata[i];

        if (child->reports.is_owed)
            g_ptr_array_add(ids, (char *)child->id);
    }
    return ids;
}

static GPtrArray *given_ids(const json_t *given, GError **error)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < json_array_size(given); i++) {
        char *id = (char *)json_string_value(json_array_get(given, i));

        if (!g_hash_table_add(seen, id)) {
            cv_fail(error, "duplicate task ID: %s", id);
            return NULL;
        }
        g_ptr_array_add(ids, id);
    }
    return g_steal_pointer(&ids);
}

static void watch_tasks(Wait *wait)
{
    int64_t timeout_seconds = cv_json_get_integer(wait->invocation->arguments, "timeout", 0);

    for (guint i = 0; i < wait->ids->len; i++) {
        CvTask *task = task_at(wait, i);

        if (task && cv_status_is_final(task->status)) {
            wait->ended++;
        } else if (task) {
            wait->live++;
            cv_task_watch(task, &wait->watch);
        }
    }
    if (timeout_seconds > 0) {
        wait->deadline = cv_timer_new(wait->step.loop, on_deadline, wait);
        cv_timer_start(wait->deadline, (uint64_t)MIN(timeout_seconds, G_MAXINT) * 1000);
    }
    cv_soon_schedule(&wait->step);
}

static void start(CvInvocation *invocation)
{
    const json_t *given = json_object_get(invocation->arguments, "task_ids");
    const char *mode = cv_json_get_text(invocation->arguments, "mode");
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) ids =
        json_array_size(given) > 0 ? given_ids(given, &error) : unreported_ids(invocation->caller);

    if (ids && mode && strcmp(mode, "all") != 0 && strcmp(mode, "any") != 0)
        cv_fail(&error, "mode must be \"all\" or \"any\"");
    if (error) {
        cv_invocation_fail(invocation, "%s", error->message);
        return;
    }

    Wait *wait = g_new(Wait, 1);

    *wait = (Wait){.op.cancel = cancel,
                   .invocation = invocation,
                   .ids = g_steal_pointer(&ids),
                   .are_ids_given = json_array_size(given) > 0,
                   .wants_any = g_strcmp0(mode, "any") == 0,
                   .watch = {on_task_end, wait}};
    cv_soon_init(&wait->step, invocation->context->loop, advance, wait);
    invocation->running = &wait->op;
    cv_task_watch_inbox(invocation->caller, &wait->step);
    watch_tasks(wait);
}

static const CvParameter parameters[] = {
    {"task_ids", CV_PARAMETER_TEXT_LIST,
     .description = "Default: all your tasks whose results you have not had."},
    {"mode", CV_PARAMETER_TEXT,
     .description = "\"all\" (the default), or \"any\" to return as soon as one has ended."},
    {"timeout", CV_PARAMETER_COUNT,
     .description = "Seconds after which to return anyway; the tasks go on. Default: no limit."},
    {0},
};

const CvTool cv_tool_wait_background_agents = {
    .name = "wait_background_agents",
    .description = "Wait for background tasks to end and get their results. This is the way to "
                   "collect results: waiting costs no tokens, however long it takes. Usually call "
                   "it with no arguments.",
    .parameters = parameters,
    .access = CV_ACCESS_READ,
    .is_polling = true,
    .is_resumable = true,
    .fits_own_result = true,
    .start = start,
};
