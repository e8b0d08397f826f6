#include "runtime/tools/report_text.h"

#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "base/text.h"
#include "runtime/task/output.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/task/tree.h"
#include "runtime/task/worktree_view.h"
#include "runtime/tools/receipt.h"

enum {
    MIN_ROOM_BYTES = 2048
};

size_t cv_report_room(const CvTask *viewer)
{
    return MAX(viewer->result_bytes_left, MIN_ROOM_BYTES);
}

static char *charge(CvTask *viewer, GString *report)
{
    cv_task_note_context_growth(viewer, report->len);
    return g_string_free(report, FALSE);
}

char *cv_report_counts(const GPtrArray *tasks)
{
    size_t counts[CV_STATUS_COUNT] = {0};

    for (guint i = 0; i < tasks->len; i++)
        counts[((const CvTask *)tasks->pdata[i])->status]++;
    return cv_status_format_counts(counts);
}

static void append_facts(GString *out, const CvTask *task, const char *indent)
{
    g_autofree char *runtime = cv_duration_format_seconds(cv_task_runtime_ms(task));

    g_string_append_printf(out, "%sAgent:   %s\n%sStatus:  %s\n%sRuntime: %s\n", indent,
                           task->agent->config->name, indent, cv_status_name(task->status), indent,
                           runtime);
}

static void append_list_entry(GString *out, const CvTask *task)
{
    g_autofree char *cost = cv_usage_format_cost(&task->result->usage);
    g_autofree char *share = cv_context_format(task->context);

    g_string_append_printf(out, "ID: %s\n", task->id);
    append_facts(out, task, "  ");
    g_string_append_printf(out, "  Task:    %s\n", task->title);
    if (task->worker)
        g_string_append_printf(out, "  Worker:  %s\n", task->worker);
    if (task->activity)
        g_string_append_printf(out, "  Activity: %s\n", task->activity);
    g_string_append_printf(out, "  Tokens:  %s%" PRId64 "\n  Cost:    %s\n  Context: %s\n\n",
                           cv_usage_tokens_mark(&task->result->usage),
                           cv_usage_tokens(&task->result->usage), cost, share);
}

char *cv_report_list(CvTask *viewer)
{
    g_autoptr(GPtrArray) tasks = cv_tree_descendants(viewer->tree, viewer);
    GString *out = g_string_new("Background Agent Tasks:\n\n");
    guint listed = 0;

    for (; listed < tasks->len && out->len < cv_report_room(viewer); listed++)
        append_list_entry(out, tasks->pdata[listed]);
    if (tasks->len == 0)
        g_string_append(out, "No background agent tasks found.\n");
    if (listed < tasks->len) {
        g_autofree char *counts = cv_report_counts(tasks);

        g_string_append_printf(out, "[%u more do not fit in your context. In all: %s.]\n",
                               tasks->len - listed, counts);
    }
    return charge(viewer, out);
}

/* Appends at most `room` bytes of the output from `offset`, and how to read on. */
static void append_page(GString *out, const CvTask *viewer, const CvTask *task, size_t offset,
                        size_t room)
{
    g_autofree char *output = cv_task_read_output(task, offset + room);
    size_t length = cv_task_output_length(task);
    size_t start = cv_text_fit(output, strlen(output), offset);
    size_t end = start + cv_text_fit(output + start, strlen(output + start), room);

    g_string_append_len(out, output + start, (gssize)(end - start));
    if (offset > 0 && start == length)
        g_string_append_printf(out, "<nothing there: the output has %zu bytes>", length);
    if (end == length)
        return;
    g_string_append_printf(out, "\n\n[Bytes %zu to %zu of %zu.", start, end, length);
    if (cv_toolbox_find(viewer->agent->toolbox, "view_background_agent"))
        g_string_append_printf(out, " Next page: view_background_agent task_id=%s offset=%zu",
                               task->id, end);
    g_string_append_c(out, ']');
}

static void append_result(GString *out, const CvTask *viewer, const CvTask *task, size_t offset,
                          size_t room)
{
    bool has_output = cv_task_output_length(task) > 0;

    if (task->status == CV_STATUS_FAILED)
        g_string_append_printf(out, "<task failed>\nError: %s", task->result->error->message);
    else if (task->status == CV_STATUS_STOPPED)
        g_string_append(out, "<task was stopped>");
    else if (!has_output)
        g_string_append(out, "<no output>");
    if (has_output && task->status != CV_STATUS_COMPLETED)
        g_string_append(out, "\n\nPartial output:\n");
    if (has_output)
        append_page(out, viewer, task, offset, room);
    cv_receipt_append_text(out, task->result);
}

static void append_live_output(GString *out, const CvTask *viewer, CvTask *task, size_t offset,
                               size_t room)
{
    int views = offset == 0 ? cv_task_count_view(task) : 0;

    if (cv_task_output_length(task) > 0) {
        append_page(out, viewer, task, offset, room);
        g_string_append(out, "\n\n[still running...]");
    } else {
        g_string_append(out, "<no output yet — still running>");
    }
    if (views > 1)
        g_string_append_printf(out,
                               "\n\n[No new output since last check — poll #%d]\n"
                               "Stop polling: wait_background_agents returns when it ends.",
                               views);
}

char *cv_report_view(CvTask *viewer, CvTask *task, size_t offset)
{
    GString *out = g_string_new(NULL);
    size_t room = MIN(cv_report_room(viewer), CV_RESULT_BODY_BYTES);

    g_string_printf(out, "Task ID: %s\n", task->id);
    append_facts(out, task, "");
    cv_worktree_append_text(out, task);
    g_string_append(out, "\n--- Output ---\n");
    if (cv_status_is_final(task->status))
        append_result(out, viewer, task, offset, room);
    else
        append_live_output(out, viewer, task, offset, room);
    if (offset == 0)
        cv_task_mark_reported(task, viewer);
    return charge(viewer, out);
}

char *cv_report_transfer(CvTask *viewer, const CvTask *task)
{
    GString *out = g_string_new(NULL);
    size_t sharers = 1;

    /* The first of several transfers to end must not take all the room. */
    for (guint i = 0; i < viewer->children->len; i++) {
        const CvTask *sibling = viewer->children->pdata[i];

        sharers += !sibling->is_background && !cv_status_is_final(sibling->status);
    }
    cv_worktree_append_text(out, task);
    append_result(out, viewer, task, 0, MAX(viewer->result_bytes_left / sharers, MIN_ROOM_BYTES));
    return charge(viewer, out);
}
