#include "ui/terminal/model/log_builder.h"

#include <string.h>

#include "base/duration.h"
#include "base/text.h"
#include "ui/terminal/panels/figures.h"
#include "view/format.h"

#define WAIT_TOOL "wait_background_agents"

enum {
    /* A wide fan-out that goes wrong must not push the conversation off the screen. */
    MAX_WARNINGS_IN_A_ROW = 5,
};

static void retitle_wait(CvTaskCard *task)
{
    g_autofree char *progress =
        g_strdup_printf("%zu of %zu done", task->wait.ended, task->wait.tasks);

    cv_log_retitle_calls(&task->log, WAIT_TOOL, progress);
}

static void add_to_wait(CvTaskCard *waiter, CvTaskCard *task)
{
    if (!task || task->parent != waiter || task->awaited_in == waiter->wait.number)
        return;
    task->awaited_in = waiter->wait.number;
    waiter->wait.tasks++;
    waiter->wait.ended += !cv_task_card_is_live(task);
}

/* With no IDs, a wait is for every child that has not been reported. */
static void start_wait(const CvViewModel *view_model, CvTaskCard *waiter, const json_t *ids)
{
    waiter->wait.number++;
    waiter->wait.tasks = 0;
    waiter->wait.ended = 0;
    for (size_t i = 0; i < json_array_size(ids); i++)
        add_to_wait(waiter,
                    cv_view_model_find_task(view_model, json_string_value(json_array_get(ids, i))));
    for (guint i = 0; json_array_size(ids) == 0 && i < waiter->children->len; i++) {
        if (!((CvTaskCard *)waiter->children->pdata[i])->is_reported)
            add_to_wait(waiter, waiter->children->pdata[i]);
    }
    retitle_wait(waiter);
}

/* A person knows a task by its number and title, not by its ID. */
static void start_call(const CvViewModel *view_model, CvTaskCard *task, const CvToolCall *call)
{
    g_autoptr(json_t) arguments = cv_json_object_or_empty(call->arguments);
    const CvTaskCard *target =
        cv_view_model_find_task(view_model, cv_json_get_text(arguments, "task_id"));
    g_autofree char *subject =
        target ? g_strdup_printf("#%zu %s", target->row->number, target->row->title) : NULL;

    cv_log_start_call(&task->log, call, arguments, subject);
    if (strcmp(call->name, WAIT_TOOL) == 0)
        start_wait(view_model, task, json_object_get(arguments, "task_ids"));
}

static void tell_message(CvLog *log, const CvMessage *message)
{
    if (message->role == CV_ROLE_USER && !message->is_implicit)
        cv_log_add(log, CV_ENTRY_USER, CV_INK_PLAIN, message->text);
    else if (message->role == CV_ROLE_NOTICE)
        cv_log_note(log, CV_INK_FAINT, "got the results of finished tasks");
    if (message->role != CV_ROLE_TOOL)
        cv_log_end_message(log);
}

static bool ends_in_warnings(const CvLog *log)
{
    for (size_t back = 1; back <= MAX_WARNINGS_IN_A_ROW; back++) {
        const CvEntry *entry = cv_log_entry(log, cv_log_end(log) - back);

        if (!entry || entry->kind != CV_ENTRY_NOTE || entry->ink == CV_INK_FAINT)
            return false;
    }
    return true;
}

/* Repeats a note about a task in the root's chat. */
static void tell_root(const CvViewModel *view_model, const CvTaskCard *task, CvInk ink,
                      const char *text)
{
    g_autofree char *name = cv_figure_task_name(task);

    if (task->parent && !ends_in_warnings(&view_model->root->log))
        cv_log_note(&view_model->root->log, ink, "%s %s", name, text);
}

static void tell_denial(const CvViewModel *view_model, CvTaskCard *task, const CvDenial *denial)
{
    if (g_strcmp0(denial->cause, CV_DENIED_BY_USER) == 0)
        return;

    g_autofree char *denied = cv_format_denial(denial);
    g_autofree char *text = g_strconcat("was denied ", denied, NULL);

    cv_log_add(&task->log, CV_ENTRY_NOTE, CV_INK_WARNING, text);
    if (task->row->denials == 1)
        tell_root(view_model, task, CV_INK_WARNING, text);
}

static void cut_short(CvLog *log)
{
    cv_log_end_message(log);
    cv_log_abandon_calls(log);
}

static void tell_interruption(CvLog *log)
{
    cut_short(log);
    cv_log_note(log, CV_INK_FAINT, "interrupted");
}

static void tell_ending(const CvViewModel *view_model, CvTaskCard *task, const CvResult *result)
{
    g_autofree char *time = cv_duration_format(result->runtime_ms);

    cut_short(&task->log);
    if (task->parent && task->parent->wait.number > 0)
        retitle_wait(task->parent);
    if (result->error) {
        g_autofree char *text = g_strconcat("failed: ", result->error->message, NULL);

        cv_log_add(&task->log, CV_ENTRY_NOTE, CV_INK_BAD, text);
        tell_root(view_model, task, CV_INK_BAD, text);
    } else if (task->parent || result->status != CV_STATUS_COMPLETED) {
        cv_log_note(&task->log, CV_INK_FAINT, "%s after %s", cv_status_name(result->status), time);
    }
}

static void tell_retry(CvLog *log, const CvEvent *event)
{
    g_autofree char *delay = cv_duration_format(event->retry.delay_ms);

    cv_log_void_message(log);
    cv_log_note(log, CV_INK_WARNING, "retrying in %s: %s", delay, event->retry.reason);
}

static void tell_compaction(CvLog *log, const CvEvent *event)
{
    if (event->compaction.status == CV_COMPACTION_COMPLETED)
        cv_log_note(log, CV_INK_FAINT, "compacted its history");
    else if (event->compaction.status == CV_COMPACTION_FAILED)
        cv_log_note(log, CV_INK_WARNING, "could not compact its history");
}

static void tell_setting(CvLog *log, const json_t *setting)
{
    const json_t *rules = json_object_get(setting, "allow");
    const char *model = cv_json_get_text(setting, "model");
    const char *safety = cv_json_get_text(setting, "safety");

    for (size_t i = 0; i < json_array_size(rules); i++)
        cv_log_note(log, CV_INK_FAINT, "now allowed: %s",
                    json_string_value(json_array_get(rules, i)));
    if (json_object_get(setting, "max_cost"))
        cv_log_note(log, CV_INK_FAINT, "the budget is now $%g",
                    cv_json_get_amount(setting, "max_cost"));
    if (json_object_get(setting, "max_tokens"))
        cv_log_note(log, CV_INK_FAINT, "the budget is now %.0f tokens",
                    cv_json_get_amount(setting, "max_tokens"));
    if (model)
        cv_log_note(log, CV_INK_FAINT, "the model is now %s", model);
    if (json_object_get(setting, "safety"))
        cv_log_note(log, CV_INK_FAINT, "the safety mode is now %s", safety ? safety : "default");
}

static void tell_welcome(CvTaskCard *root)
{
    const char *welcome = cv_json_get_text(root->agent->facts, "welcome_message");

    if (!cv_text_is_blank(welcome))
        cv_log_add(&root->log, CV_ENTRY_REPLY, CV_INK_PLAIN, welcome);
    root->is_welcomed = true;
    cv_log_end_message(&root->log);
}

static void tell_aside(CvTaskCard *task, const CvEvent *event)
{
    CvLog *log = &task->log;

    if (event->type == CV_EVENT_NOTE)
        cv_log_add(log, CV_ENTRY_NOTE, CV_INK_WARNING, event->note);
    else if (event->type == CV_EVENT_RETRY)
        tell_retry(log, event);
    else if (event->type == CV_EVENT_FALLBACK)
        cv_log_note(log, CV_INK_WARNING, "falling back to %s", event->fallback.next_model);
    else if (event->type == CV_EVENT_COMPACTION)
        tell_compaction(log, event);
    else if (event->type == CV_EVENT_AGENT_SWITCHED)
        cv_log_note(log, CV_INK_FAINT, "%s takes over from %s", event->agent,
                    event->previous_agent);
    else if (event->type == CV_EVENT_SETTING)
        tell_setting(log, event->details);
    else if (event->type == CV_EVENT_OVERVIEW && !task->is_welcomed)
        tell_welcome(task);
}

void cv_log_builder_apply(CvViewModel *view_model, CvTaskCard *task, const CvEvent *event)
{
    CvLog *log = &task->log;

    if (event->type == CV_EVENT_TEXT || event->type == CV_EVENT_REASONING)
        cv_log_stream(log, event->type == CV_EVENT_TEXT ? CV_ENTRY_REPLY : CV_ENTRY_THOUGHT,
                      event->delta.text, event->delta.length);
    else if (event->type == CV_EVENT_MESSAGE)
        tell_message(log, event->message);
    else if (event->type == CV_EVENT_TOOL_CALL)
        start_call(view_model, task, event->tool.call);
    else if (event->type == CV_EVENT_TOOL_RESULT)
        cv_log_end_call(log, event->tool.call->id, event->tool.result);
    else if (event->type == CV_EVENT_TOOL_DENIED)
        tell_denial(view_model, task, event->denial);
    else if (event->type == CV_EVENT_INTERRUPTED)
        tell_interruption(log);
    else if (event->type == CV_EVENT_TASK_FINISHED || event->type == CV_EVENT_TURN_ENDED)
        tell_ending(view_model, task, event->result);
    else
        tell_aside(task, event);
}
