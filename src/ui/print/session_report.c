#include "ui/print/session_report.h"

#include "base/text.h"
#include "ui/print/task_list.h"
#include "view/format.h"

enum {
    TITLE_CHARACTERS = 200
};

void cv_session_report_append(GString *out, const CvSessionState *state, CvLook look)
{
    g_autoptr(CvGrid) grid = cv_task_grid_new();
    g_autofree char *tokens =
        cv_format_tokens(cv_usage_tokens(&state->table.total), &state->table.total);
    g_autofree char *cost = cv_usage_format_cost(&state->table.total);
    g_autofree char *heading =
        g_strdup_printf("Session %s: %s, %zu task%s, %s tokens, cost %s", state->session_id,
                        cv_session_state_session_status(state), cv_session_state_task_count(state),
                        cv_plural(cv_session_state_task_count(state)), tokens, cost);

    for (guint i = 0; i < state->entries->len; i++) {
        const CvSessionStateEntry *entry = state->entries->pdata[i];

        cv_task_grid_add(grid, entry->row, cv_session_state_status(state, entry),
                         cv_session_state_runtime_ms(state, entry));
    }
    cv_look_append(look, out, CV_STYLE_BOLD, heading);
    g_string_append_c(out, '\n');
    cv_grid_append(out, grid, look);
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

void cv_session_grid_add(CvGrid *grid, const CvSessionState *state)
{
    g_autoptr(GDateTime) updated = g_date_time_new_from_unix_local(state->last_us / G_USEC_PER_SEC);
    const char *status = cv_session_state_session_status(state);
    const char *directory = cv_json_get_text(state->opened, "directory");

    cv_grid_add(grid, CV_STYLE_PLAIN, cv_text_one_line(state->session_id, G_MAXINT));
    cv_grid_add(grid, CV_STYLE_PLAIN,
                updated ? g_date_time_format(updated, "%F %R") : g_strdup("?"));
    cv_grid_add(grid, cv_status_name_style(status), g_strdup(status));
    cv_grid_add(grid, CV_STYLE_PLAIN, cv_format_count((int64_t)cv_session_state_task_count(state)));
    cv_grid_add(grid, CV_STYLE_PLAIN, cv_usage_format_cost(&state->table.total));
    cv_grid_add(grid, CV_STYLE_PLAIN, cv_text_one_line(directory ? directory : "", G_MAXINT));
    cv_grid_add(grid, CV_STYLE_PLAIN,
                cv_text_one_line(cv_session_state_title(state), TITLE_CHARACTERS));
}
