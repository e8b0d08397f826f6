#include "ui/terminal/panels/reports.h"

#include "ui/terminal/model/view_model.h"
#include "ui/terminal/text/table.h"
#include "view/format.h"

enum {
    KEY_COLUMNS = 14
};

/* A row with no keys is a heading. */
static const struct {
    const char *keys;
    const char *text;
} key_rows[] = {
    {NULL, "Anywhere"},
    {"Tab", "Next panel; Shift+Tab goes back"},
    {"Ctrl+O", "Expand or collapse all calls; a click does one"},
    {"Ctrl+C", "Clear the editor, or else quit"},
    {"Ctrl+Z Ctrl+L", "Suspend to the shell; draw again"},
    {NULL, "In the editor"},
    {"Enter", "Send, even while agents work"},
    {"Ctrl+J", "New line; so is Alt+Enter"},
    {"Esc", "Cancel the agent's turn; its tasks go on"},
    {"Up Down", "Earlier messages. Readline's keys work too"},
    {"PgUp PgDn", "Scroll the chat"},
    {"/", "Commands; Tab completes"},
    {NULL, "On tasks and agents"},
    {"j k g G", "Move, as do arrows, page keys and the wheel"},
    {"Enter", "Open the Inspector, as a click does"},
    {"Left Right", "In the Inspector, the previous or the next"},
    {"s S", "Stop this task; stop everything"},
    {"m", "Send this task a message"},
    {"n N", "The next or previous task that failed or was denied"},
    {"z", "Give the tasks the whole width"},
    {"Esc", "Back"},
};

void cv_report_keys(CvPage *page)
{
    for (size_t i = 0; i < G_N_ELEMENTS(key_rows); i++) {
        if (!key_rows[i].keys) {
            cv_page_add_heading(page, key_rows[i].text);
            continue;
        }

        g_autofree char *label = g_strdup_printf("%-*s ", KEY_COLUMNS, key_rows[i].keys);

        cv_page_add_labelled(page, CV_INK_ACCENT, label, CV_INK_PLAIN, key_rows[i].text);
    }
}

static void add_usage_row(CvTable *table, CvInk ink, const char *name, const CvUsage *usage)
{
    const int64_t counts[] = {usage->input_tokens, usage->cache_read_tokens, usage->output_tokens};
    g_autofree char *cost = cv_usage_format_cost(usage);

    cv_table_add_cell(table, cv_line_new(ink, name), CV_ALIGN_LEFT);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autofree char *count = cv_format_tokens(counts[i], usage);

        cv_table_add_cell(table, cv_line_new(ink, count), CV_ALIGN_RIGHT);
    }
    cv_table_add_cell(table, cv_line_new(ink, cost), CV_ALIGN_RIGHT);
}

void cv_report_cost(CvPage *page, const void *subject)
{
    static const char *const headings[] = {"Agent", "Input", "Cached", "Output", "Cost"};
    const CvViewModel *view_model = subject;
    const CvUsage *total = &view_model->table.total;
    g_autoptr(CvTable) table = cv_table_new(G_N_ELEMENTS(headings));

    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        cv_table_add_cell(table, cv_line_new(CV_INK_FAINT, headings[i]),
                          i > 0 ? CV_ALIGN_RIGHT : CV_ALIGN_LEFT);
    for (guint i = 0; i < view_model->agents->len; i++) {
        const CvAgentCard *agent = view_model->agents->pdata[i];

        add_usage_row(table, CV_INK_PLAIN, agent->name, &agent->usage);
    }
    add_usage_row(table, CV_INK_BOLD, "Session", total);
    cv_table_lay_out(table, page);
    if (cv_usage_has_unknown_cost(total))
        cv_page_add_text(page, CV_INK_FAINT, "? stands for use whose price or count is unknown.");
    if (total->estimated || total->uncounted)
        cv_page_add_text(page, CV_INK_FAINT, "~ marks an estimate.");
}

static void add_rules(CvPage *page, const char *heading, CvInk ink, const json_t *rules)
{
    cv_page_add_heading(page, heading);
    for (size_t i = 0; i < json_array_size(rules); i++)
        cv_page_add_labelled(page, ink, "• ", CV_INK_PLAIN,
                             json_string_value(json_array_get(rules, i)));
    if (json_array_size(rules) == 0)
        cv_page_add_text(page, CV_INK_FAINT, "No rules.");
}

void cv_report_permissions(CvPage *page, const void *subject)
{
    const json_t *overview = ((const CvViewModel *)subject)->overview;
    const json_t *rules = json_object_get(overview, "rules");

    cv_page_add_labelled(page, CV_INK_BOLD, "Safety mode: ", CV_INK_PLAIN,
                         cv_json_get_text(overview, "safety"));
    add_rules(page, "Deny", CV_INK_BAD, json_object_get(rules, "deny"));
    add_rules(page, "Allow", CV_INK_GOOD, json_object_get(rules, "allow"));
    add_rules(page, "Ask", CV_INK_WARNING, json_object_get(rules, "ask"));
}
