#include "ui/print/progress.h"

#include <string.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/text.h"
#include "core/value_codec.h"
#include "ui/print/task_list.h"
#include "view/format.h"

enum {
    REDRAW_MS = 100,
    SUMMARY_CHARACTERS = 160,
    LINE_CHARACTERS = 2000,
};

typedef struct {
    CvListener listener; /* first, so the handle converts back */
    CvConsole *console;
    CvLook look; /* of standard error, at the start */
    CvTaskTable table;
    CvSiftFn sift;
    CvTimer *redraw;
    unsigned tick;
    const char *resume_flags; /* to add to --session; NULL if there is nothing to resume */
} Progress;

static void redraw(void *user)
{
    Progress *progress = user;
    g_autofree char *lines =
        cv_task_list_status_lines(&progress->table, cv_look_of(STDERR_FILENO), progress->tick++);

    cv_console_show_status(progress->console, lines);
    cv_timer_start(progress->redraw, REDRAW_MS);
}

/* Prints "[#3 agent] word: text", where the text may be anything. */
G_GNUC_PRINTF(5, 6)
static void say(const Progress *progress, const CvRow *row, CvStyle style, const char *word,
                const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autofree char *text = cv_text_one_line(raw, LINE_CHARACTERS);
    g_autofree char *label = row->number > 0
                                 ? g_strdup_printf("[#%zu %s] ", row->number, row->agent)
                                 : g_strdup_printf("[%s] ", row->agent);
    g_autoptr(GString) line = g_string_new(NULL);

    va_end(arguments);
    cv_look_append(progress->look, line, CV_STYLE_DIM, label);
    cv_look_append(progress->look, line, style, word);
    g_string_append_printf(line, " %s\n", text);
    cv_console_write(progress->console, CV_STDERR, line->str, line->len);
}

/* A task's calls show in the status lines, where there are any. A call that starts a task is shown
 * by that task's own line. */
static void say_call(const Progress *progress, const CvRow *row, const CvToolCall *call)
{
    if (row->number > 0 && cv_console_is_live(progress->console))
        return;
    if (strcmp(call->name, "run_background_agent") != 0 && strcmp(call->name, "transfer_task") != 0)
        say(progress, row, CV_STYLE_DIM, "calls", "%s", row->activity);
}

/* Most failed calls are left for the model to handle. The user is told only of a task that did not
 * start, and of a merge. */
static void say_result(const Progress *progress, const CvRow *row, const CvEvent *event)
{
    const char *tool = event->tool.call->name;
    const CvMessage *result = event->tool.result;
    bool is_failed_start = result->is_error && strcmp(tool, "run_background_agent") == 0;
    /* Every merge report starts like this. A denied merge has no report, and gets its own line. */
    bool is_merge =
        strcmp(tool, "merge_background_agent") == 0 && g_str_has_prefix(result->text, "Task ");

    if (!is_failed_start && !is_merge)
        return;

    g_autofree char *summary = cv_text_one_line(result->text, SUMMARY_CHARACTERS);

    say(progress, row, result->is_error ? CV_STYLE_YELLOW : CV_STYLE_DIM,
        is_merge ? "merge:" : "could not start a task:", "%s", summary);
}

/* A task that keeps trying would flood the screen, so only its first denial is shown. */
static void say_denial(const Progress *progress, const CvRow *row, const CvDenial *denial)
{
    if (row->number > 0 && row->denials > 1)
        return;

    g_autofree char *text = cv_format_denial(denial);

    say(progress, row, CV_STYLE_YELLOW, "denied:", "%s", text);
}

static void say_retry(const Progress *progress, const CvRow *row, const CvEvent *event)
{
    g_autofree char *delay = cv_duration_format(event->retry.delay_ms);

    if (event->retry.delay_ms == 0)
        say(progress, row, CV_STYLE_YELLOW, "retries:", "%s", event->retry.reason);
    else
        say(progress, row, CV_STYLE_YELLOW, "retries", "in %s: %s", delay, event->retry.reason);
}

static void say_ending(const Progress *progress, const CvRow *row, const CvResult *result)
{
    g_autofree char *time = cv_duration_format(result->runtime_ms);
    CvStyle style = cv_status_name_style(cv_status_name(result->status));

    if (result->error)
        say(progress, row, style, row->number > 0 ? "failed:" : "error:", "%s",
            result->error->message);
    else if (row->number > 0 || result->status != CV_STATUS_COMPLETED)
        say(progress, row, style, cv_status_name(result->status), "after %s", time);
}

static void note_ending(Progress *progress, const json_t *ending)
{
    g_autoptr(GError) error = cv_error_decode(json_object_get(ending, "error"));

    if (json_is_true(json_object_get(ending, "is_suspended")))
        progress->resume_flags = "";
    else if (error && (cv_error_code_of(error) == CV_ERROR_MODEL ||
                       cv_error_code_of(error) == CV_ERROR_WORKTREE))
        progress->resume_flags = " --retry-failed";
    else if (error && cv_error_code_is_budget(cv_error_code_of(error)))
        progress->resume_flags = " --retry-failed, with a higher limit";
}

static void say_goodbye(Progress *progress, const char *session_id)
{
    g_autofree char *closing = cv_task_list_summary(&progress->table, cv_look_of(STDERR_FILENO));
    g_autofree char *unmerged = cv_unmerged_list_format(&progress->table, progress->sift);
    g_autofree char *hint = progress->resume_flags
                                ? g_strdup_printf("To go on: covey run --session %s%s\n",
                                                  session_id, progress->resume_flags)
                                : g_strdup("");

    cv_timer_stop(progress->redraw);
    cv_console_write(progress->console, CV_STDERR, closing, strlen(closing));
    cv_console_write(progress->console, CV_STDERR, unmerged, strlen(unmerged));
    cv_console_write(progress->console, CV_STDERR, hint, strlen(hint));
}

static void on_event(CvListener *listener, CvEvent *event)
{
    Progress *progress = (Progress *)listener;
    const CvRow *row = cv_task_table_apply(&progress->table, event);

    if (event->is_history)
        return;
    if (event->type == CV_EVENT_TURN_STARTED && cv_console_is_live(progress->console))
        cv_timer_start(progress->redraw, REDRAW_MS);
    else if (event->type == CV_EVENT_TASK_STARTED)
        say(progress, row, CV_STYLE_CYAN, "started:", "%s", row->title);
    else if (event->type == CV_EVENT_ATTEMPT && cv_json_text_is(event->details, "state", "began"))
        say(progress, row, CV_STYLE_DIM, "runs on", "%s", row->worker);
    else if (event->type == CV_EVENT_TOOL_CALL)
        say_call(progress, row, event->tool.call);
    else if (event->type == CV_EVENT_TOOL_RESULT)
        say_result(progress, row, event);
    else if (event->type == CV_EVENT_TOOL_DENIED)
        say_denial(progress, row, event->denial);
    else if (event->type == CV_EVENT_NOTE)
        say(progress, row, CV_STYLE_YELLOW, "note:", "%s", event->note);
    else if (event->type == CV_EVENT_FALLBACK)
        say(progress, row, CV_STYLE_YELLOW, "falls back", "to %s", event->fallback.next_model);
    else if (event->type == CV_EVENT_AGENT_SWITCHED)
        say(progress, row, CV_STYLE_CYAN, "takes over", "from %s", event->previous_agent);
    else if (event->type == CV_EVENT_COMPACTION &&
             event->compaction.status == CV_COMPACTION_COMPLETED)
        say(progress, row, CV_STYLE_DIM, "compacted", "its history");
    else if (event->type == CV_EVENT_RETRY)
        say_retry(progress, row, event);
    else if (event->type == CV_EVENT_TASK_FINISHED || event->type == CV_EVENT_TURN_ENDED)
        say_ending(progress, row, event->result);
    else if (event->type == CV_EVENT_ENDING && !event->task_id)
        note_ending(progress, event->details);
    else if (event->type == CV_EVENT_SESSION_FINISHED)
        say_goodbye(progress, event->session_id);
}

static bool is_full(CvListener *listener)
{
    return cv_output_is_full(cv_console_output(((Progress *)listener)->console, CV_STDERR));
}

CvListener *cv_progress_new(uv_loop_t *loop, CvConsole *console, CvSiftFn sift)
{
    Progress *progress = g_new(Progress, 1);

    *progress = (Progress){.listener = {on_event, is_full},
                           .console = console,
                           .sift = sift,
                           .look = cv_look_of(STDERR_FILENO),
                           .redraw = cv_timer_new(loop, redraw, progress)};
    cv_task_table_init(&progress->table);
    return &progress->listener;
}

void cv_progress_free(CvListener *listener)
{
    Progress *progress = (Progress *)listener;

    cv_timer_free(progress->redraw);
    cv_task_table_clear(&progress->table);
    g_free(progress);
}
