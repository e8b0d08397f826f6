#include "ui/terminal/panels/facts.h"

#include <string.h>

#include "base/duration.h"
#include "base/text.h"
#include "ui/terminal/panels/figures.h"
#include "view/format.h"

enum {
    LABEL_COLUMNS = 9,
    MAX_LISTED = 20,
};

static void add_fact(CvPage *page, const char *label, CvInk ink, const char *text)
{
    g_autofree char *padded = g_strdup_printf("%-*s", LABEL_COLUMNS, label);

    if (!cv_text_is_blank(text))
        cv_page_add_labelled(page, CV_INK_FAINT, padded, ink, text);
}

static void add_count(CvPage *page, const char *label, const CvUsage *usage, int64_t count,
                      const char *remark)
{
    g_autofree char *text = cv_format_tokens(count, usage);
    CvLine *line = cv_page_add_line(page, CV_INK_PLAIN, NULL);

    cv_line_add_left(line, CV_INK_FAINT, label, LABEL_COLUMNS);
    cv_line_add(line, CV_INK_PLAIN, text);
    cv_line_add(line, CV_INK_FAINT, remark);
}

static void add_usage(CvPage *page, const CvUsage *usage)
{
    g_autofree char *cost = cv_usage_format_cost(usage);

    add_count(page, "Input", usage, usage->input_tokens, NULL);
    add_count(page, " cached", usage, usage->cache_read_tokens, " read");
    if (usage->cache_write_tokens > 0)
        add_count(page, "", usage, usage->cache_write_tokens, " written");
    add_count(page, "Output", usage, usage->output_tokens, NULL);
    add_fact(page, "Cost", CV_INK_BOLD, cost);
}

static void add_context(CvPage *page, const CvAgentCard *agent, CvContext context)
{
    if (context.limit == 0)
        context.limit = cv_json_get_integer(agent->facts, "context_limit", 0);

    g_autofree char *tokens = cv_format_count(context.tokens);
    g_autofree char *limit = context.limit > 0 ? cv_format_count(context.limit) : g_strdup("?");
    g_autofree char *text = g_strdup_printf("%s of %s", tokens, limit);
    g_autofree char *share = cv_context_format(context);

    add_fact(page, "Context", CV_INK_PLAIN, text);
    if (context.limit == 0)
        return;

    CvLine *line = cv_page_add_line(page, CV_INK_PLAIN, NULL);

    cv_line_fill(line, CV_INK_PLAIN, " ", LABEL_COLUMNS);
    cv_figure_add_gauge(line, context, MAX(page->width - LABEL_COLUMNS - (int)strlen(" 100%"), 0));
    cv_line_add_format(line, cv_figure_share_ink(context), " %s", share);
}

static void add_names(CvPage *page, const char *heading, const json_t *names)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(names); i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "",
                               json_string_value(json_array_get(names, i)));
    if (text->len == 0)
        return;
    cv_page_add_heading(page, heading);
    cv_page_add_text(page, CV_INK_PLAIN, text->str);
}

static void add_toolset(CvPage *page, const json_t *toolset)
{
    const char *problem = cv_json_get_text(toolset, "problem");
    size_t tools = (size_t)cv_json_get_integer(toolset, "tools", 0);
    bool is_ready = cv_json_text_is(toolset, "state", "ready");
    g_autoptr(CvLine) mark =
        cv_line_new(is_ready ? CV_INK_GOOD : CV_INK_FAINT, is_ready ? "● " : "○ ");
    g_autoptr(CvLine) alarm = cv_line_new(CV_INK_BAD, "✗ ");
    g_autoptr(CvLine) margin = cv_line_new(CV_INK_PLAIN, "  ");
    g_autoptr(CvLine) text = cv_line_new(CV_INK_PLAIN, cv_json_get_text(toolset, "title"));

    if (is_ready)
        cv_line_add_format(text, CV_INK_FAINT, " %zu tool%s", tools, cv_plural(tools));
    else
        cv_line_add_format(text, CV_INK_FAINT, " %s", cv_json_get_text(toolset, "state"));
    cv_page_wrap(page, problem ? alarm : mark, margin, text);
    if (problem)
        cv_page_add_labelled(page, CV_INK_PLAIN, "  ", CV_INK_BAD, problem);
}

static void add_abilities(CvPage *page, const CvAgentCard *agent)
{
    const json_t *toolsets = json_object_get(agent->facts, "toolsets");

    add_names(page, "Sub-agents", json_object_get(agent->facts, "sub_agents"));
    add_names(page, "Handoffs", json_object_get(agent->facts, "handoffs"));
    if (json_array_size(toolsets) > 0)
        cv_page_add_heading(page, "Toolsets");
    for (size_t i = 0; i < json_array_size(toolsets); i++)
        add_toolset(page, json_array_get(toolsets, i));
}

static void add_model(CvPage *page, const CvAgentCard *agent)
{
    bool is_harness = json_is_true(json_object_get(agent->facts, "is_harness"));

    add_fact(page, is_harness ? "Harness" : "Model", CV_INK_PLAIN,
             cv_json_get_text(agent->facts, "model"));
}

static void add_rest_count(CvPage *page, const GPtrArray *list)
{
    if (list->len > MAX_LISTED)
        cv_line_add_format(cv_page_add_line(page, CV_INK_PLAIN, NULL), CV_INK_FAINT, "and %u more",
                           list->len - MAX_LISTED);
}

static void add_texts(CvPage *page, const char *label, const GPtrArray *texts)
{
    for (guint i = 0; i < MIN(texts->len, MAX_LISTED); i++)
        add_fact(page, i == 0 ? label : "", CV_INK_PLAIN, texts->pdata[i]);
    add_rest_count(page, texts);
}

static void add_receipt(CvPage *page, const CvResult *receipt)
{
    const GPtrArray *denials = receipt->denials;

    cv_page_add_heading(page, cv_status_is_final(receipt->status) ? "Receipt" : "Receipt so far");

    int start = cv_page_height(page);

    add_fact(page, "Error", CV_INK_BAD, receipt->error ? receipt->error->message : NULL);
    add_fact(page, "Limit", CV_INK_BAD, cv_result_limit(receipt));
    for (guint i = 0; i < MIN(denials->len, MAX_LISTED); i++) {
        g_autofree char *call = cv_format_denied_call(denials->pdata[i]);

        add_fact(page, i == 0 ? "Denied" : "", CV_INK_WARNING, call);
    }
    add_rest_count(page, denials);
    add_texts(page, "Changed", receipt->changed_files);
    add_fact(page, "Branch", CV_INK_PLAIN, cv_json_get_text(receipt->worktree, "branch"));
    add_fact(page, "", CV_INK_PLAIN, cv_json_get_text(receipt->worktree, "diffstat"));
    add_texts(page, "Notes", receipt->notes);
    if (cv_page_height(page) == start)
        cv_page_add_text(page, CV_INK_FAINT, "Nothing denied or changed.");
}

static char *count_tasks(const CvViewModel *view_model, const CvAgentCard *agent)
{
    size_t counts[CV_STATUS_COUNT] = {0};

    for (guint i = 1; i < view_model->tasks->len; i++) {
        const CvTaskCard *task = view_model->tasks->pdata[i];

        counts[task->row->status] += task->agent == agent;
    }
    return cv_status_format_counts(counts);
}

void cv_facts_of_agent(CvPage *page, const CvViewModel *view_model, const CvAgentCard *agent)
{
    const char *description = cv_json_get_text(agent->facts, "description");
    g_autofree char *tasks = count_tasks(view_model, agent);

    add_model(page, agent);
    add_fact(page, "Tasks", CV_INK_PLAIN, tasks);
    add_context(page, agent, cv_view_model_agent_load(view_model, agent).context);
    add_usage(page, &agent->usage);
    if (!cv_text_is_blank(description)) {
        cv_page_add_heading(page, "Description");
        cv_page_add_text(page, CV_INK_PLAIN, description);
    }
    add_abilities(page, agent);
    if (agent == view_model->root->agent)
        add_receipt(page, view_model->root->receipt);
}

void cv_facts_of_task(CvPage *page, const CvTaskCard *task)
{
    const CvRow *row = task->row;
    g_autofree char *time = cv_duration_format_seconds(cv_row_runtime_ms(row));
    g_autofree char *parent = cv_figure_task_name(task->parent);
    CvLine *status = cv_page_add_line(page, CV_INK_PLAIN, NULL);

    cv_line_add_left(status, CV_INK_FAINT, "Status", LABEL_COLUMNS);
    cv_figure_add_status(status, task);
    cv_line_add_format(status, CV_INK_PLAIN, " %s, %s", cv_status_name(row->status), time);
    add_fact(page, "Worker", CV_INK_PLAIN, row->worker);
    add_model(page, task->agent);
    add_context(page, task->agent, row->context);
    add_usage(page, &row->usage);
    add_receipt(page, task->receipt);
    add_abilities(page, task->agent);
    cv_page_add_heading(page, "Task");
    cv_page_add_text(page, CV_INK_PLAIN, task->text);
    add_fact(page, "From", CV_INK_PLAIN, parent);
    add_fact(page, "ID", CV_INK_FAINT, task->id);
}
