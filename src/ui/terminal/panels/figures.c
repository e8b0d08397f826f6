#include "ui/terminal/panels/figures.h"

#include <inttypes.h>
#include <math.h>

#include "view/format.h"

static const double warning_share = 0.70;
static const double alarming_share = 0.85;

const char *cv_figure_spinner(void)
{
    return cv_spinner_frame((uint64_t)g_get_monotonic_time() / 1000 / CV_SPINNER_INTERVAL_MS);
}

char *cv_figure_tokens(int64_t count, const CvUsage *usage)
{
    const char *mark = cv_usage_tokens_mark(usage);

    if (count < 1000)
        return g_strdup_printf("%s%" PRId64, mark, count);
    if (count < 999950) /* from there on, it would round to "1000.0K" */
        return g_strdup_printf("%s%.1fK", mark, (double)count / 1e3);
    return g_strdup_printf("%s%.1fM", mark, (double)count / 1e6);
}

char *cv_figure_time(uint64_t milliseconds)
{
    unsigned seconds = (unsigned)(milliseconds / 1000);

    if (seconds < 60)
        return g_strdup_printf("%us", seconds);
    if (seconds < 3600)
        return g_strdup_printf("%um%02u", seconds / 60, seconds % 60);
    return g_strdup_printf("%uh%02u", seconds / 3600, seconds / 60 % 60);
}

char *cv_figure_cost(const CvUsage *usage)
{
    const char *unknown_part = cv_usage_has_unknown_cost(usage) ? "+?" : "";
    const char *mark = usage->estimated ? "~" : "";

    if (usage->cost <= 0)
        return g_strdup(*unknown_part ? "?" : "$0");
    if (usage->cost < 0.0005)
        return g_strdup_printf("%s<$0.001%s", mark, unknown_part);
    if (usage->cost < 0.0995) /* from there on, it would round to "$0.100" */
        return g_strdup_printf("%s$%.3f%s", mark, usage->cost, unknown_part);
    return g_strdup_printf("%s$%.2f%s", mark, usage->cost, unknown_part);
}

static double share_of(CvContext context)
{
    return context.limit > 0 ? (double)context.tokens / (double)context.limit : 0;
}

char *cv_figure_share(CvContext context)
{
    return context.tokens > 0 ? cv_context_format(context) : g_strdup("");
}

CvInk cv_figure_share_ink(CvContext context)
{
    if (share_of(context) >= alarming_share)
        return CV_INK_BAD | CV_INK_BOLD;
    return share_of(context) >= warning_share ? CV_INK_WARNING : CV_INK_PLAIN;
}

void cv_figure_add_gauge(CvLine *line, CvContext context, int columns)
{
    CvInk tone = cv_figure_share_ink(context) & CV_INK_TONE_MASK;
    int start = cv_line_width(line);
    int filled = (int)ceil(MIN(share_of(context), 1) * columns);

    cv_line_fill(line, tone == CV_INK_PLAIN ? CV_INK_GOOD : tone, "━", start + filled);
    cv_line_fill(line, CV_INK_FAINT, "─", start + columns);
}

char *cv_figure_task_name(const CvTaskCard *task)
{
    const CvRow *row = task->row;

    return task->parent ? g_strdup_printf("#%zu %s", row->number, row->agent)
                        : g_strdup(row->agent);
}

void cv_figure_add_status(CvLine *line, const CvTaskCard *task)
{
    static const struct {
        const char *glyph;
        CvInk ink;
    } marks[CV_STATUS_COUNT] = {
        [CV_STATUS_QUEUED] = {"○", CV_INK_FAINT},      [CV_STATUS_RUNNING] = {NULL, CV_INK_ACCENT},
        [CV_STATUS_STOPPING] = {NULL, CV_INK_WARNING}, [CV_STATUS_COMPLETED] = {"✓", CV_INK_GOOD},
        [CV_STATUS_FAILED] = {"✗", CV_INK_BAD},        [CV_STATUS_STOPPED] = {"■", CV_INK_WARNING},
    };
    const char *glyph = marks[task->row->status].glyph;

    if (task->open_questions > 0)
        cv_line_add(line, CV_INK_WARNING | CV_INK_BOLD, "?");
    else
        cv_line_add(line, marks[task->row->status].ink, glyph ? glyph : cv_figure_spinner());
}

const char *cv_figure_activity(const CvTaskCard *task)
{
    const CvRow *row = task->row;

    if (task->open_questions > 0)
        return "asking you";
    if (row->status == CV_STATUS_COMPLETED)
        return "done";
    if (row->status != CV_STATUS_RUNNING)
        return cv_status_name(row->status);
    if (row->activity)
        return row->activity;
    if (cv_task_card_is_asleep(task))
        return "waiting for its tasks";
    return task->phase == CV_TASK_PHASE_WRITING ? "writing" : "thinking";
}

CvInk cv_figure_activity_ink(const CvTaskCard *task)
{
    if (task->open_questions > 0)
        return CV_INK_WARNING;
    return task->row->status == CV_STATUS_FAILED ? CV_INK_BAD : CV_INK_FAINT;
}
