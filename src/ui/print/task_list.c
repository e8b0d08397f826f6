#include "ui/print/task_list.h"

#include "base/duration.h"
#include "base/text.h"
#include "view/format.h"

enum {
    MAX_STATUS_ROWS = 10,
    RIGHT_MARGIN_COLUMNS = 1,
};

void cv_task_list_append_totals(GString *out, const CvTaskTable *table)
{
    g_autofree char *counts = cv_status_format_counts(table->counts);
    g_autofree char *tokens = cv_format_tokens(cv_usage_tokens(&table->total), &table->total);
    g_autofree char *cost = cv_usage_format_cost(&table->total);
    size_t tasks = table->rows->len - 1;

    if (tasks > 0)
        g_string_append_printf(out, "%zu task%s (%s), ", tasks, cv_plural(tasks), counts);
    g_string_append_printf(out, "%s tokens, cost %s", tokens, cost);
}

static void append_status_row(GString *out, const CvRow *row, const char *spinner, CvLook look)
{
    g_autofree char *time = cv_duration_format_seconds(cv_row_runtime_ms(row));
    g_autofree char *share = cv_context_format(row->context);
    g_autofree char *label =
        row->context.limit > 0
            ? g_strdup_printf(" #%zu %s %s, context %s  ", row->number, row->agent, time, share)
            : g_strdup_printf(" #%zu %s %s  ", row->number, row->agent, time);
    size_t taken = cv_text_width(spinner) + cv_text_width(label) + RIGHT_MARGIN_COLUMNS;
    size_t room = look.columns - MIN(look.columns, taken);
    g_autofree char *doing = cv_fit_width(row->activity ? row->activity : row->title, room);

    cv_look_append(look, out, CV_STYLE_CYAN, spinner);
    g_string_append(out, label);
    cv_look_append(look, out, CV_STYLE_DIM, doing);
    g_string_append_c(out, '\n');
}

char *cv_task_list_status_lines(const CvTaskTable *table, CvLook look, unsigned tick)
{
    const char *spinner = cv_spinner_frame(tick);
    g_autoptr(GString) totals = g_string_new(" ");
    GString *out = g_string_new(NULL);
    size_t rows = MIN(look.rows / 2, MAX_STATUS_ROWS);

    for (guint i = 1; i < table->rows->len && rows > 0; i++) {
        const CvRow *row = table->rows->pdata[i];

        if (row->status != CV_STATUS_RUNNING && row->status != CV_STATUS_STOPPING)
            continue;
        append_status_row(out, row, spinner, look);
        rows--;
    }
    cv_task_list_append_totals(totals, table);
    cv_look_append(look, out, CV_STYLE_CYAN, spinner);
    cv_look_append(look, out, CV_STYLE_BOLD, totals->str);
    g_string_append_c(out, '\n');
    return g_string_free(out, FALSE);
}

CvGrid *cv_task_grid_new(void)
{
    static const CvColumn columns[] = {
        {"#", .is_figure = true},      {.heading = "AGENT"},          {.heading = "STATUS"},
        {"TIME", .is_figure = true},   {"TOKENS", .is_figure = true}, {"COST", .is_figure = true},
        {"DENIED", .is_figure = true}, {.heading = "TASK"},           {0},
    };

    return cv_grid_new(columns);
}

void cv_task_grid_add(CvGrid *grid, const CvRow *row, const char *status, uint64_t runtime_ms)
{
    cv_grid_add(grid, CV_STYLE_PLAIN,
                row->number > 0 ? g_strdup_printf("%zu", row->number) : g_strdup(""));
    cv_grid_add(grid, CV_STYLE_PLAIN, g_strdup(row->agent));
    cv_grid_add(grid, cv_status_name_style(status), g_strdup(status));
    cv_grid_add(grid, CV_STYLE_PLAIN, cv_duration_format(runtime_ms));
    cv_grid_add(grid, CV_STYLE_PLAIN, cv_format_tokens(cv_usage_tokens(&row->usage), &row->usage));
    cv_grid_add(grid, CV_STYLE_PLAIN, cv_usage_format_cost(&row->usage));
    cv_grid_add(grid, row->denials > 0 ? CV_STYLE_YELLOW : CV_STYLE_PLAIN,
                g_strdup_printf("%zu", row->denials));
    cv_grid_add(grid, CV_STYLE_PLAIN, g_strdup(row->number > 0 ? row->title : "(root)"));
}

static void append_rows(GString *out, const CvTaskTable *table, CvLook look)
{
    g_autoptr(CvGrid) grid = cv_task_grid_new();

    for (guint i = 0; i < table->rows->len; i++) {
        const CvRow *row = table->rows->pdata[i];

        cv_task_grid_add(grid, row, cv_status_name(row->status), cv_row_runtime_ms(row));
    }
    cv_grid_append(out, grid, look);
}

static void append_estimate_legend(GString *out, const CvUsage *total, CvLook look)
{
    g_autofree char *legend =
        g_strdup_printf("\n~ is an estimate: no count of tokens came for %d request%s",
                        total->uncounted, cv_plural((size_t)total->uncounted));

    cv_look_append(look, out, CV_STYLE_DIM, legend);
}

char *cv_task_list_summary(const CvTaskTable *table, CvLook look)
{
    GString *out = g_string_new("\n");
    g_autoptr(GString) totals = g_string_new("Total: ");

    if (table->rows->len > 1)
        append_rows(out, table, look);
    cv_task_list_append_totals(totals, table);
    cv_look_append(look, out, CV_STYLE_BOLD, totals->str);
    if (table->total.uncounted)
        append_estimate_legend(out, &table->total, look);
    else if (table->total.estimated)
        cv_look_append(look, out, CV_STYLE_DIM, "\n~ is an estimate at list prices, not a bill");
    if (table->total.unpriced)
        cv_look_append(look, out, CV_STYLE_DIM, "\n? is a model with no known price");
    if (table->total.unmetered)
        g_string_append_printf(out, "\n%s %d request%s lost in an interruption, and not metered",
                               table->total.unmetered > table->total.uncounted ? "? is"
                                                                               : "~ includes",
                               table->total.unmetered, cv_plural((size_t)table->total.unmetered));
    g_string_append_c(out, '\n');
    return g_string_free(out, FALSE);
}
