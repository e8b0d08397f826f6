#include "view/event_json.h"

#include "view/format.h"

/* Takes `fields`. */
static void append_line(GString *out, const CvEvent *event, const char *type, json_t *fields)
{
    g_autofree char *timestamp = cv_format_timestamp(event->time_us);
    g_autoptr(json_t) line = json_pack("{ss}", "type", type);

    cv_json_set_text(line, "task_id", event->task_id);
    cv_json_set_text(line, "agent_name", event->agent);
    json_object_update_new(line, fields);
    cv_json_set_text(line, "session_id", event->session_id);
    cv_json_set_text(line, "timestamp", timestamp);
    cv_json_append_line(out, line);
}

static json_t *delta_fields(const CvEvent *event)
{
    return json_pack("{ss%}", "content", event->delta.text, event->delta.length);
}

static void append_message(GString *out, const CvEvent *event)
{
    static const char *const types[] = {
        [CV_ROLE_USER] = "user_message",
        [CV_ROLE_NOTICE] = "task_notice",
        [CV_ROLE_ASSISTANT] = "message_added",
    };

    /* A tool's message belongs in the record of its result. Only a damaged store has one here. */
    if (event->message->role != CV_ROLE_TOOL && !event->message->is_implicit)
        append_line(out, event, types[event->message->role],
                    json_pack("{so}", "message", cv_json_text(event->message->text)));
}

static json_t *tool_definition(const CvEvent *event)
{
    json_t *definition = json_pack("{ss}", "name", event->tool.call->name);

    cv_json_set_text(definition, "description", event->tool.description);
    return definition;
}

static json_t *tool_call_fields(const CvEvent *event)
{
    const CvToolCall *call = event->tool.call;

    return json_pack("{s{ss ss s{ss ss}} so}", "tool_call", "id", call->id, "type", "function",
                     "function", "name", call->name, "arguments", call->arguments,
                     "tool_definition", tool_definition(event));
}

static json_t *tool_result_fields(const CvEvent *event)
{
    const CvMessage *result = event->tool.result;

    return json_pack("{ss so ss s{ss sb}}", "tool_call_id", result->call_id, "tool_definition",
                     tool_definition(event), "response", result->text, "result", "output",
                     result->text, "isError", result->is_error);
}

static json_t *denial_fields(const CvDenial *denial)
{
    json_t *fields = cv_denial_to_json(denial);

    cv_json_set_text(fields, "cause", denial->cause);
    cv_json_set_text(fields, "allow_flags", denial->flags);
    return fields;
}

/* As in Docker Agent, the counts are the last request's and the cost is the running total. */
static json_t *token_usage_fields(const CvEvent *event)
{
    const CvUsage *request = &event->usage.request;
    json_t *usage = cv_usage_tokens_json(request);
    json_t *last_message = cv_usage_tokens_json(request);

    cv_usage_put_cost(request, last_message);
    json_object_set_new(usage, "context_length", json_integer(event->usage.context.tokens));
    json_object_set_new(usage, "context_limit", json_integer(event->usage.context.limit));
    cv_usage_put_cost(&event->usage.total, usage);
    json_object_set_new(usage, "last_message", last_message);
    return json_pack("{so}", "usage", usage);
}

static json_t *retry_fields(const CvEvent *event)
{
    return json_pack("{so sI}", "message", cv_json_text(event->retry.reason), "retry_in_ms",
                     (json_int_t)event->retry.delay_ms);
}

static json_t *fallback_fields(const CvEvent *event)
{
    return json_pack("{so so so}", "failed_model", cv_json_text(event->fallback.failed_model),
                     "fallback_model", cv_json_text(event->fallback.next_model), "reason",
                     cv_json_text(event->fallback.reason));
}

static void append_compaction(GString *out, const CvEvent *event)
{
    static const char *const statuses[] = {
        [CV_COMPACTION_STARTED] = "started",
        [CV_COMPACTION_COMPLETED] = "completed",
        [CV_COMPACTION_FAILED] = "failed",
    };

    if (event->compaction.summary)
        append_line(out, event, "session_summary",
                    json_pack("{so}", "summary", cv_json_text(event->compaction.summary)));
    append_line(out, event, "session_compaction",
                json_pack("{ss}", "status", statuses[event->compaction.status]));
}

static json_t *switch_fields(const CvEvent *event)
{
    return json_pack("{sb ss ss}", "switching", true, "from_agent", event->previous_agent,
                     "to_agent", event->agent);
}

json_t *cv_usage_fields(const CvUsage *usage)
{
    json_t *fields = json_pack("{so}", "usage", cv_usage_tokens_json(usage));

    cv_usage_put_cost(usage, fields);
    return fields;
}

json_t *cv_result_fields(const CvResult *result)
{
    json_t *denied = json_array();
    json_t *fields = json_pack("{ss so so}", "status", cv_status_name(result->status), "output",
                               cv_json_text(result->output), "error",
                               cv_json_text(result->error ? result->error->message : NULL));

    for (guint i = 0; i < result->denials->len; i++)
        json_array_append_new(denied, cv_denial_to_json(result->denials->pdata[i]));
    json_object_update_new(fields, cv_usage_fields(&result->usage));
    json_object_set_new(fields, "denied", denied);
    json_object_set_new(fields, "limit", cv_json_text(cv_result_limit(result)));
    json_object_set_new(fields, "files_changed", cv_json_texts(result->changed_files));
    if (result->has_unlisted_changes)
        cv_json_set_text(fields, "files_changed_note", CV_UNLISTED_CHANGES);
    json_object_set_new(fields, "notes", cv_json_texts(result->notes));
    if (result->worktree)
        json_object_set(fields, "worktree", result->worktree);
    json_object_set_new(fields, "runtime_ms", json_integer((json_int_t)result->runtime_ms));
    return fields;
}

static const char *stop_reason(const CvResult *result)
{
    return result->status == CV_STATUS_STOPPED ? "canceled" : cv_error_stop_reason(result->error);
}

static void append_ending(GString *out, const CvEvent *event)
{
    const GError *error = event->result->error;

    if (error)
        append_line(out, event, "error",
                    json_pack("{so ss}", "error", cv_json_text(error->message), "code",
                              cv_error_code_name(cv_error_code_of(error))));
    if (event->type == CV_EVENT_TASK_FINISHED)
        append_line(out, event, "task_finished", cv_result_fields(event->result));
    else
        append_line(out, event, "stream_stopped",
                    json_pack("{ss}", "reason", stop_reason(event->result)));
}

/* NOLINTNEXTLINE(readability-function-size): one switch lets the compiler check every kind. */
void cv_event_append_json(GString *out, const CvEvent *event)
{
    switch (event->type) {
    case CV_EVENT_TEXT:
        append_line(out, event, "agent_choice", delta_fields(event));
        break;
    case CV_EVENT_REASONING:
        append_line(out, event, "agent_choice_reasoning", delta_fields(event));
        break;
    case CV_EVENT_MESSAGE:
        append_message(out, event);
        break;
    case CV_EVENT_TOOL_CALL:
        append_line(out, event, "tool_call", tool_call_fields(event));
        break;
    case CV_EVENT_TOOL_RESULT:
        append_line(out, event, "tool_call_response", tool_result_fields(event));
        break;
    case CV_EVENT_TOOL_DENIED:
        append_line(out, event, "tool_call_denied", denial_fields(event->denial));
        break;
    case CV_EVENT_USAGE:
        append_line(out, event, "token_usage", token_usage_fields(event));
        break;
    case CV_EVENT_RETRY:
        append_line(out, event, "warning", retry_fields(event));
        break;
    case CV_EVENT_FALLBACK:
        append_line(out, event, "model_fallback", fallback_fields(event));
        break;
    case CV_EVENT_COMPACTION:
        append_compaction(out, event);
        break;
    case CV_EVENT_AGENT_SWITCHED:
        append_line(out, event, "agent_switching", switch_fields(event));
        break;
    case CV_EVENT_NOTE:
        append_line(out, event, "warning", json_pack("{so}", "message", cv_json_text(event->note)));
        break;
    case CV_EVENT_PAUSED:
        append_line(out, event, event->note ? "task_paused" : "task_resumed",
                    json_pack("{ss*}", "reason", event->note));
        break;
    case CV_EVENT_BUDGET_EXCEEDED:
    case CV_EVENT_WORKTREE:
    case CV_EVENT_ATTEMPT:
        append_line(out, event, cv_event_kinds[event->type].name, json_incref(event->details));
        break;
    case CV_EVENT_MAX_ITERATIONS:
        append_line(out, event, "max_iterations_reached",
                    json_pack("{si}", "max_iterations", event->max_iterations));
        break;
    case CV_EVENT_TURN_STARTED:
        append_line(out, event, "stream_started", json_object());
        break;
    case CV_EVENT_TURN_ENDED:
    case CV_EVENT_TASK_FINISHED:
        append_ending(out, event);
        break;
    case CV_EVENT_TASK_STARTED:
        append_line(out, event, "task_started",
                    json_pack("{ss? ss}", "parent_task_id", event->start.parent_id, "task",
                              event->start.task));
        break;
    case CV_EVENT_TASK_STATUS:
        append_line(out, event, "task_status",
                    json_pack("{ss}", "status", cv_status_name(event->status)));
        break;
    case CV_EVENT_TASK_REPORTED:
        append_line(out, event, "task_reported", json_object());
        break;
    case CV_EVENT_SESSION_FINISHED:
        append_line(out, event, "session_finished", cv_usage_fields(&event->usage.total));
        break;
    case CV_EVENT_QUESTION:
    case CV_EVENT_QUESTION_CLOSED:
    case CV_EVENT_OVERVIEW:
    case CV_EVENT_INTERRUPTED:
    case CV_EVENT_POSTED:
    case CV_EVENT_REQUEST:
    case CV_EVENT_CHECKPOINT:
    case CV_EVENT_FILE_CHANGED:
    case CV_EVENT_HARNESS_SAVED:
    case CV_EVENT_CHARGE:
    case CV_EVENT_QUEUE:
    case CV_EVENT_ENDING:
    case CV_EVENT_SETTING:
    case CV_EVENT_SESSION_OPENED:
        break; /* These events are only for a person, or for resuming. */
    }
}

void cv_startup_problem_append_json(GString *out, bool is_error, const char *message)
{
    CvEvent moment = {.time_us = g_get_real_time()};

    if (is_error)
        append_line(out, &moment, "error",
                    json_pack("{so ss}", "error", cv_json_text(message), "code", "config_error"));
    else
        append_line(out, &moment, "warning", json_pack("{so}", "message", cv_json_text(message)));
}
