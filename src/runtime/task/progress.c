#include "runtime/task/progress.h"

#include "base/names.h"
#include "base/text.h"
#include "core/value_codec.h"

enum {
    ACTIVITY_CHARACTERS = 120,
    ASSUMED_WINDOW_TOKENS = 128000,
    /* A token takes three or four bytes, so this leaves at least a third of the room for the
     * reply. */
    ALLOWED_BYTES_PER_FREE_TOKEN = 2,
};

/* Records `fields` as a record of the task, and takes what they own. */
static void note(CvTask *task, CvEvent fields)
{
    CvEvent *record = cv_task_new_record(task, fields.type);

    fields.time_us = record->time_us;
    fields.session_id = record->session_id;
    fields.task_id = record->task_id;
    fields.agent = record->agent;
    *record = fields;
    cv_task_record(task, record);
}

void cv_task_note_activity(CvTask *task, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_free(task->activity);
    task->activity = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void cv_task_note_call_progress(const CvInvocation *invocation, const char *text)
{
    g_autofree char *masked = cv_secrets_mask(invocation->context->secrets, text);
    g_autofree char *line = cv_text_one_line(masked, ACTIVITY_CHARACTERS);

    cv_task_note_activity(invocation->caller, "calling %s: %s", invocation->tool->name, line);
}

static void fail_for_length(CvTask *task)
{
    g_autoptr(GError) error = g_error_new(CV_ERROR, CV_ERROR_MAX_OUTPUT,
                                          "the output reached the limit of %d MiB for one task",
                                          CV_TRANSCRIPT_MAX_BYTES >> 20);

    cv_task_fail(task, error);
}

static CvEvent new_delta(const CvTask *task, const char *text, size_t length, size_t offset)
{
    return (CvEvent){.type = CV_EVENT_TEXT,
                     .time_us = g_get_real_time(),
                     .session_id = task->tree->session_id,
                     .task_id = task->id,
                     .agent = task->agent->config->name,
                     .delta = {text, length, offset}};
}

void cv_task_repeat_open_text(const CvTask *task, CvListener *listener)
{
    const GString *text = task->transcript.text;
    size_t length = task->transcript.open_length;

    if (length == 0)
        return;

    CvEvent delta = new_delta(task, text->str + text->len - length, length, 0);

    listener->on_event(listener, &delta);
}

void cv_task_note_delta(CvTask *task, CvChannel channel, const char *text, size_t length)
{
    CvEvent delta = new_delta(task, text, length, task->transcript.open_length);

    delta.type = channel == CV_CHANNEL_TEXT ? CV_EVENT_TEXT : CV_EVENT_REASONING;
    if (task->tree->upstream)
        task->tree->upstream->note(task->tree->upstream, &delta);
    if (channel == CV_CHANNEL_TEXT && !cv_transcript_append(&task->transcript, text, length))
        fail_for_length(task);
    else
        cv_journal_publish_delta(task->tree->journal, &delta);
}

void cv_task_note_message(CvTask *task, CvMessage *message)
{
    CvEvent *record = cv_task_new_record(task, CV_EVENT_MESSAGE);

    if (message->role == CV_ROLE_USER && !message->is_implicit)
        record->resume_data = (CvResumeData){.last_read = task->inbox.last_taken,
                                             .is_reminder = task->inbox.has_taken_reminder};
    record->message = cv_message_ref(message);
    cv_task_record(task, record);
}

void cv_task_note_user_message(CvTask *task, const char *text)
{
    g_autoptr(CvMessage) message = cv_message_new(CV_ROLE_USER, g_strdup(text));

    cv_task_note_message(task, message);
}

void cv_task_note_retry(CvTask *task, const char *reason, uint64_t delay_ms)
{
    g_autofree char *short_reason = cv_text_one_line(reason, ACTIVITY_CHARACTERS);

    cv_task_note_activity(task, "waiting to retry: %s", short_reason);
    note(task, (CvEvent){CV_EVENT_RETRY, .retry = {g_strdup(reason), delay_ms}});
}

void cv_task_note_fallback(CvTask *task, const char *failed_model, const char *next_model,
                           const char *reason)
{
    note(task,
         (CvEvent){CV_EVENT_FALLBACK, .fallback = {failed_model, next_model, g_strdup(reason)}});
}

void cv_task_note_compaction(CvTask *task, CvCompactionStatus status, const char *summary,
                             const GPtrArray *history, CvContext context)
{
    note(task, (CvEvent){CV_EVENT_COMPACTION, .compaction = {status, g_strdup(summary), context},
                         .resume_data.history = history ? cv_history_encode(history) : NULL});
}

void cv_task_note_hook_context(CvTask *task, const char *text)
{
    g_free(task->hook_context);
    task->hook_context = cv_task_scrub(task, text);
}

void cv_task_note_max_iterations(CvTask *task, int limit)
{
    note(task, (CvEvent){CV_EVENT_MAX_ITERATIONS, .max_iterations = limit});
}

void cv_task_note_usage(CvTask *task, const CvUsage *usage, CvContext context, CvRequestTag request)
{
    CvUsage total = task->result->usage;

    cv_usage_add(&total, usage);
    note(task, (CvEvent){CV_EVENT_USAGE, .usage = {*usage, total, context},
                         .resume_data.request = request});
}

void cv_task_note_remark(CvTask *task, const char *remark)
{
    /* The root's hooks also run between its turns, when its last result is shared already. */
    if (!cv_names_contain(task->result->notes, remark))
        note(task, (CvEvent){CV_EVENT_NOTE, .note = g_strdup(remark),
                             .resume_data.is_on_receipt = cv_task_is_working(task)});
}

void cv_task_tell_user(CvTask *task, const char *text)
{
    g_autofree char *masked = cv_secrets_mask(task->tree->tools.secrets, text);

    cv_task_note_text(task, CV_EVENT_NOTE, masked);
}

void cv_task_note_pause(CvTask *task, const char *reason)
{
    if (reason)
        cv_task_note_activity(task, "%s", reason);
    cv_task_note_text(task, CV_EVENT_PAUSED, reason);
}

void cv_task_note_text(CvTask *task, CvEventType type, const char *text)
{
    note(task, (CvEvent){type, .note = g_strdup(text)});
}

void cv_task_note_details(CvTask *task, CvEventType type, json_t *details)
{
    note(task, (CvEvent){type, .details = details});
}

void cv_task_note_denial(CvTask *task, CvDenial *denial)
{
    note(task, (CvEvent){CV_EVENT_TOOL_DENIED, .denial = denial});
}

void cv_task_note_changed_file(CvTask *task, const char *path)
{
    g_autofree char *masked = cv_secrets_mask(task->tree->tools.secrets, path);

    if (!cv_names_contain(task->result->changed_files, masked))
        cv_task_note_text(task, CV_EVENT_FILE_CHANGED, masked);
}

void cv_task_learn_versions(CvTask *task, const json_t *versions)
{
    if (!versions)
        return;
    if (!task->file_versions)
        task->file_versions = json_object();
    json_object_update_new(task->file_versions, json_deep_copy(versions));
}

void cv_task_note_context(CvTask *task, CvContext context)
{
    int64_t free_tokens =
        (context.limit > 0 ? context.limit : ASSUMED_WINDOW_TOKENS) - context.tokens;

    task->result_bytes_left = (size_t)MAX(free_tokens, 0) * ALLOWED_BYTES_PER_FREE_TOKEN;
}

void cv_task_note_context_growth(CvTask *task, size_t bytes)
{
    task->result_bytes_left -= MIN(bytes, task->result_bytes_left);
}
