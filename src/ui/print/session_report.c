#include "ui/print/session_report.h"

#include "base/text.h"
#include "ui/print/task_list.h"
#include "view/event_json.h"
#include "view/format.h"

enum {
    TITLE_CHARACTERS = 200
};

const char *cv_session_state_session_status(const CvSessionState *ledger)
{
    if (ledger->is_live)
        return "running";
    return ledger->entries->len > 0 ? cv_session_state_status(ledger, ledger->entries->pdata[0])
                                    : "idle";
}

/* The root of a served session has no message, so its first task stands for it. */
static const char *title_of(const CvSessionState *ledger)
{
    for (guint i = 0; i < ledger->entries->len; i++) {
        const CvSessionStateEntry *entry = ledger->entries->pdata[i];

        if (entry->task)
            return entry->task;
    }
    return "";
}

static size_t count_tasks(const CvSessionState *ledger)
{
    return MAX(ledger->entries->len, 1) - 1;
}

void cv_session_state_append_table(GString *out, const CvSessionState *ledger, CvLook look)
{
    g_autoptr(CvGrid) grid = cv_task_grid_new();
    g_autofree char *tokens =
        cv_format_tokens(cv_usage_tokens(&ledger->board.total), &ledger->board.total);
    g_autofree char *cost = cv_usage_format_cost(&ledger->board.total);
    g_autofree char *heading =
        g_strdup_printf("Session %s: %s, %zu task%s, %s tokens, cost %s", ledger->session_id,
                        cv_session_state_session_status(ledger), count_tasks(ledger),
                        cv_plural(count_tasks(ledger)), tokens, cost);

    for (guint i = 0; i < ledger->entries->len; i++) {
        const CvSessionStateEntry *entry = ledger->entries->pdata[i];

        cv_task_grid_add(grid, entry->row, cv_session_state_status(ledger, entry),
                         cv_session_state_runtime_ms(ledger, entry));
    }
    cv_look_append(look, out, CV_STYLE_BOLD, heading);
    g_string_append_c(out, '\n');
    cv_grid_append(out, grid, look);
}

char *cv_session_state_entry_label(const CvSessionStateEntry *entry)
{
    return entry->id ? g_strdup_printf("#%zu %s", entry->row->number, entry->row->agent)
                     : g_strdup("root");
}

json_t *cv_session_state_entry_to_json(const CvSessionState *ledger,
                                       const CvSessionStateEntry *entry, const char *output)
{
    json_t *object = json_pack("{sI so so ss so}", "number", (json_int_t)entry->row->number,
                               "task_id", cv_json_text(entry->id), "parent_task_id",
                               cv_json_text(entry->parent ? entry->parent->id : NULL), "agent_name",
                               entry->agent, "task", cv_json_text(entry->task));

    if (entry->result)
        json_object_update_new(object, cv_result_fields(entry->result));
    json_object_del(object, "output");
    cv_json_set_text(object, "output", output);
    cv_json_set_text(object, "status", cv_session_state_status(ledger, entry));
    json_object_set_new(object, "runtime_ms",
                        json_integer((json_int_t)cv_session_state_runtime_ms(ledger, entry)));
    json_object_update_new(object, cv_usage_fields(&entry->row->usage));
    cv_json_set_text(object, "worker", entry->row->worker);
    if (entry->worktree)
        json_object_set(object, "worktree", entry->worktree);
    return object;
}

json_t *cv_session_state_to_json(const CvSessionState *ledger)
{
    g_autofree char *started = cv_format_timestamp(ledger->first_us);
    g_autofree char *updated = cv_format_timestamp(ledger->last_us);
    json_t *object = json_pack("{ss ss so ss ss sO? sO? sI}", "session_id", ledger->session_id,
                               "status", cv_session_state_session_status(ledger), "title",
                               cv_json_text(title_of(ledger)), "started", started, "updated",
                               updated, "team", json_object_get(ledger->opening, "team"),
                               "directory", json_object_get(ledger->opening, "directory"),
                               "task_count", (json_int_t)count_tasks(ledger));

    json_object_update_new(object, cv_usage_fields(&ledger->board.total));
    return object;
}

CvGrid *cv_session_grid_new(void)
{
    static const CvColumn columns[] = {
        {.heading = "ID"},           {.heading = "UPDATED"},
        {.heading = "STATUS"},       {"TASKS", .is_figure = true},
        {"COST", .is_figure = true}, {.heading = "FOLDER"},
        {.heading = "TITLE"},        {0},
    };

    return cv_grid_new(columns);
}

void cv_session_grid_add(CvGrid *grid, const CvSessionState *ledger)
{
    g_autoptr(GDateTime) updated =
        g_date_time_new_from_unix_local(ledger->last_us / G_USEC_PER_SEC);
    const char *status = cv_session_state_session_status(ledger);
    const char *directory = cv_json_get_text(ledger->opening, "directory");

    cv_grid_add(grid, CV_STYLE_PLAIN, cv_text_one_line(ledger->session_id, G_MAXINT));
    cv_grid_add(grid, CV_STYLE_PLAIN,
                updated ? g_date_time_format(updated, "%F %R") : g_strdup("?"));
    cv_grid_add(grid, cv_status_name_style(status), g_strdup(status));
    cv_grid_add(grid, CV_STYLE_PLAIN, cv_format_count((int64_t)count_tasks(ledger)));
    cv_grid_add(grid, CV_STYLE_PLAIN, cv_usage_format_cost(&ledger->board.total));
    cv_grid_add(grid, CV_STYLE_PLAIN, cv_text_one_line(directory ? directory : "", G_MAXINT));
    cv_grid_add(grid, CV_STYLE_PLAIN, cv_text_one_line(title_of(ledger), TITLE_CHARACTERS));
}
