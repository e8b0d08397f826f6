#include "ui/board_view.h"

#include <inttypes.h>

#include "base/duration.h"
#include "base/text.h"

enum {
    MAX_STATUS_ROWS = 10
};

typedef enum {
    COLUMN_NUMBER,
    COLUMN_AGENT,
    COLUMN_STATUS,
    COLUMN_TIME,
    COLUMN_TOKENS,
    COLUMN_COST,
    COLUMN_DENIED,
    COLUMN_TASK,
    COLUMN_COUNT,
} Column;

typedef struct {
    char *cells[COLUMN_COUNT];
    CvStyle styles[COLUMN_COUNT];
} Line;

CvStyle cv_status_style(CvStatus status)
{
    if (status == CV_STATUS_COMPLETED)
        return CV_STYLE_GREEN;
    return status == CV_STATUS_FAILED ? CV_STYLE_RED : CV_STYLE_YELLOW;
}

char *cv_format_count(int64_t count)
{
    GString *digits = g_string_new(NULL);

    g_string_printf(digits, "%" PRId64, count);
    for (gssize place = (gssize)digits->len - 3; place > 0; place -= 3)
        g_string_insert_c(digits, place, ',');
    return g_string_free(digits, FALSE);
}

void cv_board_append_totals(GString *out, const CvBoard *board)
{
    g_autofree char *counts = cv_status_format_counts(board->counts);
    g_autofree char *tokens = cv_format_count(cv_usage_tokens(&board->total));
    g_autofree char *cost = cv_usage_format_cost(&board->total);
    size_t tasks = board->rows->len - 1;

    if (tasks > 0)
        g_string_append_printf(out, "%zu task%s (%s), ", tasks, cv_plural(tasks), counts);
    g_string_append_printf(out, "%s tokens, cost %s", tokens, cost);
}

/* Returns an owned copy of `text` that takes at most `columns`. */
static char *fit_width(const char *text, size_t columns)
{
    char *fitted = cv_text_one_line(text, columns);

    for (size_t characters = columns; cv_text_width(fitted) > columns;) {
        g_free(fitted);
        fitted = cv_text_one_line(text, --characters);
    }
    return fitted;
}

static void append_status_row(GString *out, const CvRow *row, const CvConsole *console,
                              const char *spinner, size_t columns)
{
    g_autofree char *time = cv_duration_format_seconds(cv_row_runtime_ms(row));
    g_autofree char *share = cv_context_format(row->context);
    g_autofree char *label =
        row->context.limit > 0
            ? g_strdup_printf(" #%zu %s %s, context %s  ", row->number, row->agent, time, share)
            : g_strdup_printf(" #%zu %s %s  ", row->number, row->agent, time);
    size_t room = columns - MIN(columns, cv_text_width(label) + 2);
    g_autofree char *doing = fit_width(row->activity ? row->activity : row->title, room);

    cv_console_style(console, out, CV_STYLE_CYAN, spinner);
    g_string_append(out, label);
    cv_console_style(console, out, CV_STYLE_DIM, doing);
    g_string_append_c(out, '\n');
}

char *cv_board_status_lines(const CvBoard *board, const CvConsole *console, unsigned tick)
{
    static const char *const frames[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
    const char *spinner = frames[tick % G_N_ELEMENTS(frames)];
    g_autoptr(GString) totals = g_string_new(" ");
    GString *out = g_string_new(NULL);
    size_t columns = 0;
    size_t rows = 0;

    cv_console_size(console, &columns, &rows);
    rows = MIN(rows / 2, MAX_STATUS_ROWS);
    for (guint i = 1; i < board->rows->len && rows > 0; i++) {
        const CvRow *row = board->rows->pdata[i];

        if (row->status != CV_STATUS_RUNNING && row->status != CV_STATUS_STOPPING)
            continue;
        append_status_row(out, row, console, spinner, columns);
        rows--;
    }
    cv_board_append_totals(totals, board);
    cv_console_style(console, out, CV_STYLE_CYAN, spinner);
    cv_console_style(console, out, CV_STYLE_BOLD, totals->str);
    g_string_append_c(out, '\n');
    return g_string_free(out, FALSE);
}

static Line heading_line(void)
{
    static const char *const headings[COLUMN_COUNT] = {"#",      "AGENT", "STATUS", "TIME",
                                                       "TOKENS", "COST",  "DENIED", "TASK"};
    Line line;

    for (int column = 0; column < COLUMN_COUNT; column++) {
        line.cells[column] = g_strdup(headings[column]);
        line.styles[column] = CV_STYLE_DIM;
    }
    return line;
}

static Line row_line(const CvRow *row)
{
    return (Line){
        .cells = {row->number > 0 ? g_strdup_printf("%zu", row->number) : g_strdup(""),
                  g_strdup(row->agent), g_strdup(cv_status_name(row->status)),
                  cv_duration_format(cv_row_runtime_ms(row)),
                  cv_format_count(cv_usage_tokens(&row->usage)), cv_usage_format_cost(&row->usage),
                  g_strdup_printf("%zu", row->denials),
                  g_strdup(row->number > 0 ? row->title : "(root)")},
        .styles = {[COLUMN_STATUS] = cv_status_style(row->status),
                   [COLUMN_DENIED] = row->denials > 0 ? CV_STYLE_YELLOW : CV_STYLE_PLAIN},
    };
}

static void clear_line(void *line)
{
    for (int column = 0; column < COLUMN_COUNT; column++)
        g_free(((Line *)line)->cells[column]);
}

/* Text is set to the left and figures to the right. The last column gets what room is left. */
static void append_line(GString *out, const Line *line, const size_t *widths,
                        const CvConsole *console)
{
    size_t room = 0;
    size_t unused = 0;

    cv_console_size(console, &room, &unused);
    for (int column = 0; column < COLUMN_TASK; column++) {
        bool is_text = column == COLUMN_AGENT || column == COLUMN_STATUS;
        int padding = (int)(widths[column] - cv_text_width(line->cells[column]));

        g_string_append_printf(out, "%*s", is_text ? 0 : padding, "");
        cv_console_style(console, out, line->styles[column], line->cells[column]);
        g_string_append_printf(out, "%*s  ", is_text ? padding : 0, "");
        room -= MIN(room, widths[column] + 2);
    }

    g_autofree char *task = fit_width(line->cells[COLUMN_TASK], room);

    cv_console_style(console, out, line->styles[COLUMN_TASK], task);
    g_string_append_c(out, '\n');
}

static void append_rows(GString *out, const CvBoard *board, const CvConsole *console)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    size_t widths[COLUMN_COUNT] = {0};

    g_array_set_clear_func(lines, clear_line);
    for (guint i = 0; i <= board->rows->len; i++) {
        Line line = i == 0 ? heading_line() : row_line(board->rows->pdata[i - 1]);

        for (int column = 0; column < COLUMN_TASK; column++)
            widths[column] = MAX(widths[column], cv_text_width(line.cells[column]));
        g_array_append_val(lines, line);
    }
    for (guint i = 0; i < lines->len; i++)
        append_line(out, &g_array_index(lines, Line, i), widths, console);
}

char *cv_board_table(const CvBoard *board, const CvConsole *console)
{
    GString *out = g_string_new("\n");
    g_autoptr(GString) totals = g_string_new("Total: ");

    if (board->rows->len > 1)
        append_rows(out, board, console);
    cv_board_append_totals(totals, board);
    cv_console_style(console, out, CV_STYLE_BOLD, totals->str);
    if (board->total.estimated)
        cv_console_style(console, out, CV_STYLE_DIM,
                         "\n~ is an estimate at list prices, not a bill");
    if (board->total.unpriced)
        cv_console_style(console, out, CV_STYLE_DIM, "\n? is a model with no known price");
    g_string_append_c(out, '\n');
    return g_string_free(out, FALSE);
}
