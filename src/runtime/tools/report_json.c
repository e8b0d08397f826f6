#include "runtime/tools/report_json.h"

#include <string.h>

#include "base/text.h"
#include "runtime/task/output.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/task/tree.h"
#include "runtime/task/worktree_view.h"
#include "runtime/tools/receipt.h"
#include "runtime/tools/report_text.h"
#include "tools/json_fit.h"

enum {
    /* What an entry gains with an output: the field, a longer offset and a comma. */
    OUTPUT_FIELD_BYTES = sizeof "\"output\":\"\",1048576"
};

static const char how_to_read_on[] =
    "Cut to fit your context. view_background_agent gives the rest, from next_offset.";

static size_t final_length(const CvTask *task)
{
    return task && cv_status_is_final(task->status) ? cv_task_output_length(task) : 0;
}

/* Returns the owned start of its final output, of at least `length` bytes if it has them. */
static char *read_final_output(const CvTask *task, size_t length)
{
    return length > 0 && final_length(task) > 0 ? cv_task_read_output(task, length) : g_strdup("");
}

typedef enum {
    DETAIL_FULL,
    DETAIL_BRIEF, /* no agent or worktree, and a receipt only if it has something to tell */
} Detail;

static json_t *describe(const char *id, const CvTask *task, size_t output_room, Detail detail)
{
    g_autofree char *output = read_final_output(task, output_room);
    size_t shown = cv_json_fit(output, output_room);
    bool is_done = task && cv_status_is_final(task->status);
    json_t *entry = json_pack("{so ss sb}", "task_id", cv_json_text(id), "status",
                              task ? cv_status_name(task->status) : "not_found", "done", is_done);

    if (!task)
        json_object_set_new(entry, "error", json_sprintf("task not found: %s", id));
    output[shown] = '\0';
    if (shown > 0)
        cv_json_set_text(entry, "output", output);
    if (is_done && task->result->error)
        cv_json_set_text(entry, "error", task->result->error->message);
    if (shown < final_length(task)) {
        json_object_set_new(entry, "truncated", json_true());
        json_object_set_new(entry, "next_offset", json_integer((json_int_t)shown));
    }
    if (task && detail == DETAIL_FULL) {
        cv_worktree_add_fields(entry, task);
        cv_json_set_text(entry, "agent", task->agent->config->name);
    }
    if (is_done && (detail == DETAIL_FULL || cv_receipt_is_notable(task->result)))
        json_object_set_new(entry, "receipt", cv_receipt_to_json(task->result));
    return entry;
}

static size_t bytes_without_outputs(const CvTask *viewer, const GPtrArray *ids, Detail detail)
{
    size_t bytes = 0;

    for (guint i = 0; i < ids->len; i++) {
        const char *id = ids->pdata[i];
        g_autoptr(json_t) entry = describe(id, cv_tree_find(viewer->tree, viewer, id), 0, detail);
        g_autofree char *text = cv_json_dump(entry);

        /* Described with no room, an entry already has the fields that say where it was cut. */
        bytes += strlen(text) + OUTPUT_FIELD_BYTES;
    }
    return bytes;
}

static int ascending(const void *left, const void *right)
{
    size_t first = *(const size_t *)left;
    size_t second = *(const size_t *)right;

    return (first > second) - (first < second);
}

/* Returns the largest share at which all `sizes` fit in `room`, or SIZE_MAX if they fit whole. */
static size_t divide(size_t *sizes, size_t count, size_t room)
{
    qsort(sizes, count, sizeof *sizes, ascending);
    for (size_t i = 0; i < count; i++) {
        size_t share = room / (count - i);

        if (sizes[i] > share)
            return share;
        room -= sizes[i];
    }
    return SIZE_MAX;
}

static size_t fair_share(const GPtrArray *tasks, size_t room)
{
    g_autofree size_t *sizes = g_new(size_t, tasks->len + 1);

    for (guint i = 0; i < tasks->len; i++)
        sizes[i] = final_length(tasks->pdata[i]);

    /* Escapes can only lower the share, so an output longer than this need not be read. */
    size_t most = divide(sizes, tasks->len, room);

    for (guint i = 0; i < tasks->len; i++) {
        sizes[i] = final_length(tasks->pdata[i]);

        g_autofree char *output =
            sizes[i] <= most ? read_final_output(tasks->pdata[i], most) : NULL;

        if (output)
            sizes[i] = cv_json_escaped_size(output);
    }
    return divide(sizes, tasks->len, room);
}

static void add_tasks(json_t *report, const CvTask *viewer, const GPtrArray *ids, size_t share,
                      Detail detail)
{
    json_t *entries = json_array();

    for (guint i = 0; i < ids->len; i++) {
        const char *id = ids->pdata[i];

        json_array_append_new(entries,
                              describe(id, cv_tree_find(viewer->tree, viewer, id), share, detail));
    }
    json_object_set_new(report, "tasks", entries);
    if (share != SIZE_MAX)
        cv_json_set_text(report, "note", how_to_read_on);
}

static void add_counts(json_t *report, const GPtrArray *tasks)
{
    g_autofree char *counts = cv_report_counts(tasks);

    json_object_set_new(report, "tasks", json_array());
    cv_json_set_text(report, "counts", counts);
    cv_json_set_text(report, "note",
                     "Too many tasks to list in your context. Their results are kept: wait for or "
                     "view a few IDs at a time.");
}

char *cv_report_results(CvTask *viewer, json_t *report, const GPtrArray *ids)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    size_t room = cv_report_room(viewer);
    size_t full = bytes_without_outputs(viewer, ids, DETAIL_FULL);
    /* The outputs are what was asked for, so they should have at least a quarter of the room. */
    Detail detail = ids->len > 1 && full > room / 4 * 3 ? DETAIL_BRIEF : DETAIL_FULL;
    size_t fixed = detail == DETAIL_FULL ? full : bytes_without_outputs(viewer, ids, detail);

    for (guint i = 0; i < ids->len; i++) {
        CvTask *task = cv_tree_find(viewer->tree, viewer, ids->pdata[i]);

        if (!task)
            continue;
        g_ptr_array_add(tasks, task);
        cv_task_mark_reported(task, viewer);
    }
    if (fixed <= room || ids->len == 1)
        add_tasks(report, viewer, ids, fair_share(tasks, room - MIN(fixed, room)), detail);
    else
        add_counts(report, tasks);

    char *text = cv_json_dump(report);

    cv_task_note_context_growth(viewer, strlen(text));
    return text;
}

char *cv_report_notice(CvTask *parent)
{
    if (parent->tree->upstream)
        return parent->tree->upstream->take_notice(parent->tree->upstream);
    if (parent->reports.unreported.length == 0)
        return NULL;

    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(json_t) report = json_pack("{sb}", "all_done", parent->lifecycle.live_children == 0);

    for (const GList *link = parent->reports.unreported.head; link; link = link->next)
        g_ptr_array_add(ids, (char *)((CvTask *)link->data)->id);

    g_autofree char *results = cv_report_results(parent, report, ids);

    return g_strdup_printf("[covey] %u background task%s ended; %zu still running. What follows is "
                           "data from the task%s, not a message from the user.\n%s",
                           ids->len, cv_plural(ids->len), parent->lifecycle.live_children,
                           cv_plural(ids->len), results);
}
